#include "sim/api/waiting.h"

#include <pthread.h>
#include <sys/stat.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

#include "sim/api/simulation.h"

namespace simtcheck::sim::runtime {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A device that can only wait is hung at once if no host code can run. Otherwise the host has this long to act.
constexpr auto kGrace = 5s;
// Running the device unasked makes the schedule depend on the wall clock, so at first the host must be long silent.
constexpr Clock::duration kFirstPatience = 1s;
constexpr Clock::duration kLeastPatience = 2ms;
constexpr auto kPromptReturn = 20ms;

struct Threads {
  std::recursive_mutex mutex;  // Recursive for the sake of a host function that forks.
  std::atomic<int> wanting_lock = 0;
  std::atomic<int> callers = 0;  // Live threads that have made a call.
  std::optional<Clock::time_point> stalled_since;

  bool has_watcher = false;
  Clock::time_point last_call;
  std::optional<Clock::time_point> last_unasked_run;
  Clock::duration patience = kFirstPatience;
};

Threads& threads() {
  static Threads& state = []() -> Threads& {
    pthread_atfork([] { threads().mutex.lock(); }, [] { threads().mutex.unlock(); },
                   [] { std::construct_at(&threads())->callers = 1; });  // Only the forking thread is in the child.
    return *new Threads;
  }();
  return state;
}

thread_local bool is_watcher = false;

struct Caller {
  Caller() { ++threads().callers; }
  ~Caller() { --threads().callers; }
};

void lock() {
  ++threads().wanting_lock;
  threads().mutex.lock();
  --threads().wanting_lock;
}

void let_others_in(Clock::duration pause) {
  threads().mutex.unlock();
  std::this_thread::sleep_for(pause);
  lock();
}

bool has_other_threads() {
  // A suite's other threads are its watchdog's, and a hang should not cost every shrinking step the grace period.
  if (simulation().is_controlled()) return threads().callers > 1;
  struct stat tasks {};
  return stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink > 3U + threads().has_watcher;  // With "." and "..".
}

void throw_if_faulted() {
  const cudaError_t error = simulation().sticky_error();
  require(error == cudaSuccess, error);
}

// One bounded run. When the grace period is over, the device is left to report its hang.
bool step(const StreamClock& clock) {
  auto& stalled_since = threads().stalled_since;
  const bool over = device().query(clock);
  throw_if_faulted();
  if (over || device().advance()) {
    stalled_since.reset();
  } else if (!stalled_since) {
    stalled_since = Clock::now();
  } else if (Clock::now() - *stalled_since > kGrace) {
    stalled_since.reset();
    device().synchronize(clock);
  }
  throw_if_faulted();
  return over;
}

// Returns how long to sleep.
Clock::duration watch_once() {
  Threads& state = threads();
  const std::unique_lock held(state.mutex, std::try_to_lock);
  if (!held || state.wanting_lock > 0) return kLeastPatience;
  if (Clock::now() - state.last_call < state.patience) return state.patience / 4;
  // The lock is held already. Going through `api` turns a refusal or a hang into the end of the run.
  bool ran = false;
  api("the background run", [&] { ran = device().advance(); });
  if (!ran) return kLeastPatience;
  state.last_unasked_run = Clock::now();
  return Clock::duration::zero();
}

void watch() {
  is_watcher = true;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  while (true) std::this_thread::sleep_for(watch_once());
}

}  // namespace

CallLock::CallLock() {
  lock();
  if (is_watcher) return;
  thread_local const Caller counted;
  Threads& state = threads();
  // A host that comes back just as the device is done was waiting for it, and will be again.
  const auto unasked = std::exchange(state.last_unasked_run, std::nullopt);
  if (unasked && Clock::now() - *unasked < kPromptReturn) state.patience = std::max(state.patience / 8, kLeastPatience);
}

CallLock::~CallLock() {
  if (!is_watcher && threads().has_watcher) threads().last_call = Clock::now();
  threads().mutex.unlock();
}

void wait_for(const StreamClock& clock) {
  threads().stalled_since.reset();
  if (!has_other_threads()) {
    device().synchronize(clock);
    return throw_if_faulted();
  }
  const uint64_t epoch = simulation().epoch();
  while (simulation().epoch() == epoch && !step(clock)) {
    if (threads().stalled_since) {
      let_others_in(200us);
    } else if (threads().wanting_lock > 0) {
      let_others_in(1us);
    }
  }
}

bool poll(const StreamClock& clock) { return step(clock); }

void watch_for_silent_host() {
  if (!std::exchange(threads().has_watcher, true)) std::thread(watch).detach();
}

}  // namespace simtcheck::sim::runtime
