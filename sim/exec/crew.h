#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <thread>

namespace simtcheck::sim {

// Host threads that the program does not notice: they take none of its signals, and are gone once this is.
class Crew {
 public:
  // There are fewer if the system has no more to give.
  Crew(uint32_t size, const std::function<void()>& work);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

 private:
  struct Member {
    pid_t id = 0;
    std::thread thread;
  };

  std::deque<Member> members_;
};

}  // namespace simtcheck::sim
