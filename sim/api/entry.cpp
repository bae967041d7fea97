// C entry points and the C library's hooks are handed no state, so the process and each thread's caller are global.
#include "sim/api/entry.h"

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace simtcheck::sim::api {
namespace {

std::atomic<bool> has_started = false;

// A failed assert on the host is how many tests fail, and its cause, schedule and coverage are wanted most of all.
void publish_on_abort() {
  const auto handler = [](int signal) {
    std::signal(signal, SIG_DFL);
    caller().enter("abort", Sticky::ignored, [] {
      // Nothing is allocated without need, as the heap may be what failed.
      host::Run& run = process().run;
      if (run.is_controlled()) return;
      for (Finding& finding : run.unseen_errors().findings()) run.report(std::move(finding));
      if (run.options().record || run.options().coverage || !run.options().watch.empty()) run.publish_totals();
    });
    std::raise(signal);
  };
  if (const auto previous = std::signal(SIGABRT, handler); previous != SIG_DFL) std::signal(SIGABRT, previous);
}

void prepare_for_exit() {
  has_started = true;
  // Registered late, so it runs before most of the program's objects go.
  on_exit([](int, void*) { caller().enter("exit", Sticky::ignored, [] { process().finish_work(); }); }, nullptr);
  if (!process().run.is_controlled()) publish_on_abort();
}

// This runs after the program's own exit handlers and destructors, which may still use the device.
__attribute__((destructor)) void at_unload() {
  if (!has_started) return;
  caller().enter("exit", Sticky::ignored, [] {
    process().finish_work();
    process().run.stop_if_hung();
    process().report_loose_ends();
    process().run.publish_totals();
  });
}

host::Process& make_process() {
  pthread_atfork([] { process().waiting.before_fork(); }, [] { process().waiting.after_fork_in_parent(); },
                 [] {
                   process().waiting.after_fork_in_child();
                   process().run.after_fork_in_child();
                 });
  return *new host::Process(
      {.this_thread = caller, .on_first_start = prepare_for_exit, .forget_error = [] { last_error() = Error::none; }});
}

// Unlike a thread_local's, a key's destructor also runs when main calls pthread_exit.
pthread_key_t make_thread_end() {
  pthread_key_t key{};
  pthread_key_create(&key, [](void*) { process().waiting.end_thread(caller()); });
  return key;
}

host::Caller make_caller() {
  static const pthread_key_t thread_end = make_thread_end();
  pthread_setspecific(thread_end, &thread_end);
  return host::Caller(process());
}

}  // namespace

host::Process& process() {
  static host::Process& only = make_process();
  return only;
}

host::Caller& caller() {
  thread_local host::Caller own = make_caller();
  return own;
}

Error& last_error() {
  thread_local Error error = Error::none;
  return error;
}

Error remember(Error error) {
  if (error != Error::none && error != Error::not_ready) last_error() = error;
  return error;
}

}  // namespace simtcheck::sim::api
