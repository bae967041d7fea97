#include "sim/host/waiting.h"

#include <pthread.h>
#include <sys/stat.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

#include "sim/host/caller.h"

namespace simtcheck::sim::host {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A device that can only wait is hung at once if no host code can run. Otherwise the host has this long to act.
constexpr auto kGrace = 5s;
// Running the device unasked makes the schedule depend on the wall clock, so at first the host must be long silent.
constexpr Clock::duration kFirstPatience = 1s;
constexpr Clock::duration kLeastPatience = 2ms;
constexpr auto kPromptReturn = 20ms;
constexpr std::string_view kSecondThread = "the host has a second thread or process";

}  // namespace

struct Waiting::Threads {
  explicit Threads(const Python& python) : mutex(python) {}

  void lock() {
    ++wanting_lock;
    mutex.lock();
    --wanting_lock;
  }

  void let_others_in(Clock::duration pause) {
    mutex.unlock();
    std::this_thread::sleep_for(pause);
    lock();
  }

  // Returns how long to sleep.
  Clock::duration watch_once(Caller& watcher) {
    const std::unique_lock held(mutex, std::try_to_lock);
    if (!held || wanting_lock > 0) return kLeastPatience;
    if (Clock::now() - last_call < patience) return patience / 4;
    // The lock is held already. Making it a call turns a refusal or a hang into the end of the run.
    bool ran = false;
    watcher.enter("the background run", Sticky::fails, [&] { ran = watcher.process.system().advance(); });
    if (!ran) return kLeastPatience;
    last_unasked_run = Clock::now();
    return Clock::duration::zero();
  }

  DeviceMutex mutex;
  std::atomic<int> wanting_lock = 0;
  bool has_untold_thread = false;  // It may be gone by the next wait, but its timing has ordered the work.
  std::atomic<int> callers = 0;    // Live threads that have made a call.
  std::atomic<uint64_t> last_id = 0;
  std::optional<Clock::time_point> stalled_since;

  bool has_watcher = false;
  Clock::time_point last_call;
  std::optional<Clock::time_point> last_unasked_run;
  Clock::duration patience = kFirstPatience;
};

Waiting::Waiting(Run& run, Caller& (*this_thread)())
    : run_(run), this_thread_(this_thread), threads_(std::make_unique<Threads>(run.sites().python)) {}

Waiting::~Waiting() = default;

bool Waiting::has_other_threads() const {
  // A suite's other threads are its watchdog's, and a hang should not cost every shrinking step the grace period.
  if (run_.is_controlled()) return threads_->callers > 1;
  struct stat tasks {};
  return stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink > 3U + threads_->has_watcher;  // With "." and "..".
}

void Waiting::throw_if_faulted() const {
  const Error error = run_.sticky_error();
  require(error == Error::none, error);
}

// When the grace period is over, the device is left to report its hang.
bool Waiting::poll(const Wait& wait) {
  System& system = run_.system();
  auto& stalled_since = threads_->stalled_since;
  const bool over = system.query(wait);
  throw_if_faulted();
  if (over || system.advance()) {
    stalled_since.reset();
  } else if (!stalled_since) {
    stalled_since = Clock::now();
  } else if (Clock::now() - *stalled_since > kGrace) {
    stalled_since.reset();
    system.synchronize(wait);
  }
  throw_if_faulted();
  return over;
}

void Waiting::wait_for(const Wait& wait) {
  threads_->stalled_since.reset();
  // Python's libraries start threads by the number of cores, which must not change what a seed means.
  if (!run_.sites().python.is_followed() && !has_other_threads()) {
    run_.system().synchronize(wait);
    return throw_if_faulted();
  }
  run_.system().note_undetermined(kSecondThread);
  const uint64_t epoch = run_.epoch();
  while (run_.epoch() == epoch && !poll(wait)) {
    if (threads_->stalled_since) {
      threads_->let_others_in(200us);
    } else if (threads_->wanting_lock > 0) {
      threads_->let_others_in(1us);
    }
  }
}

void Waiting::watch() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  Caller& watcher = this_thread_();
  watcher.role = ThreadRole::watcher;
  while (!retires()) std::this_thread::sleep_for(threads_->watch_once(watcher));
}

// After pthread_exit in main, the process ends only with its last thread.
bool Waiting::retires() {
  if (threads_->callers != 0) return false;
  const std::lock_guard lock(threads_->mutex);
  if (has_other_threads()) return false;
  threads_->has_watcher = false;
  return true;
}

DeviceMutex& Waiting::mutex() { return threads_->mutex; }

void Waiting::watch_for_silent_host() {
  if (run_.options().search) return;
  if (!std::exchange(threads_->has_watcher, true)) std::thread(&Waiting::watch, this).detach();
}

uint64_t Waiting::take_thread_id() { return ++threads_->last_id; }

void Waiting::end_thread(const Caller& caller) {
  if (caller.role == ThreadRole::programs) --threads_->callers;
}

void Waiting::before_fork() {
  threads_->mutex.lock();
  note_company();
}

void Waiting::note_company() {
  if (run_.has_started()) run_.system().note_undetermined(kSecondThread);
}
void Waiting::after_fork_in_parent() { threads_->mutex.unlock(); }

// Only the forking thread is in the child, and the lock that it holds is under the parent's name.
void Waiting::after_fork_in_child() {
  const uint64_t last_id = threads_->last_id;
  std::construct_at(threads_.get(), run_.sites().python);
  threads_->callers = 1;
  threads_->last_id = last_id;
}

CallLock::CallLock(Caller& caller) : caller_(caller) {
  Waiting::Threads& threads = *caller.process.waiting.threads_;
  threads.lock();
  if (caller.role == ThreadRole::watcher) return;
  const bool is_new = std::exchange(caller.role, ThreadRole::programs) == ThreadRole::unseen;
  if (is_new && ++threads.callers > 1) threads.has_untold_thread = true;
  if (caller.id > 1) caller.process.waiting.note_company();
  // A host that comes back just as the device is done was waiting for it, and will be again.
  const auto unasked = std::exchange(threads.last_unasked_run, std::nullopt);
  if (unasked && Clock::now() - *unasked < kPromptReturn)
    threads.patience = std::max(threads.patience / 8, kLeastPatience);
}

CallLock::~CallLock() {
  Waiting::Threads& threads = *caller_.process.waiting.threads_;
  if (Run& run = caller_.process.run; run.has_started() && std::exchange(threads.has_untold_thread, false))
    run.system().note_undetermined(kSecondThread);
  if (caller_.role != ThreadRole::watcher && threads.has_watcher) threads.last_call = Clock::now();
  threads.mutex.unlock();
}

}  // namespace simtcheck::sim::host
