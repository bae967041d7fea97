#include "sim/exec/crew.h"

#include <unistd.h>

#include <csignal>
#include <system_error>

namespace simtcheck::sim {

Crew::Crew(uint32_t size, const std::function<void()>& work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  try {
    // Each member starts half of those that are left, since starting one takes as long as several blocks do.
    for (uint32_t left = size; left != 0; left /= 2) {
      Member& member = members_.emplace_back();
      member.thread = std::thread([&member, work, recruits = (left - 1) / 2] {
        member.id = gettid();
        const Crew own(recruits, work);
        work();
      });
    }
  } catch (const std::system_error&) {
    members_.pop_back();
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

// A thread that has been joined still counts as one of the process's for a moment, and a wait goes by that count.
Crew::~Crew() {
  for (Member& member : members_) {
    member.thread.join();
    while (tgkill(getpid(), member.id, 0) == 0) std::this_thread::yield();
  }
}

}  // namespace simtcheck::sim
