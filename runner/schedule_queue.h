// The schedules of one program, run several at once and handed over in the order of their seeds.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "runner/files.h"
#include "runner/launch.h"

namespace simtcheck::runner {

// A program that cannot be started is a refusal in the result.
LaunchResult launch_or_refuse(const Launch& request);

class ScheduleQueue {
 public:
  ScheduleQueue(Launch first, uint64_t schedules, uint64_t jobs);
  ScheduleQueue(const ScheduleQueue&) = delete;
  ~ScheduleQueue();  // Kills those that ran ahead.

  // The program's output appears now, if it ran ahead.
  LaunchResult next();

 private:
  Launch launch_of(uint64_t index) const;
  std::string output_of(uint64_t index) const;
  // Returns false if there is nothing to start yet.
  bool run_one(std::unique_lock<std::mutex>& lock);

  const Launch first_;
  const uint64_t schedules_;
  const uint64_t jobs_;
  const off_t input_start_;
  std::optional<ScratchFolder> outputs_;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t started_ = 0;
  uint64_t taken_ = 0;
  std::map<uint64_t, LaunchResult> done_;
  std::atomic<bool> cancelled_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace simtcheck::runner
