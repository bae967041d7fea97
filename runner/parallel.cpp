#include "runner/parallel.h"

#include <sched.h>

#include <atomic>
#include <future>
#include <vector>

namespace simtcheck::runner {

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void in_parallel(size_t count, size_t jobs, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    try {
      for (size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> threads(std::min(jobs, count));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, drain);
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace simtcheck::runner
