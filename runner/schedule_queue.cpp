#include "runner/schedule_queue.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <iostream>

#include "runner/interrupt.h"
#include "sim/base/status.h"

namespace simtcheck::runner {
namespace {

constexpr uint64_t kAheadForEachJob = 4;

void pass_on(const std::string& path, std::ostream& out) {
  std::ifstream file(path, std::ios::binary);
  if (file.peek() != EOF) out << file.rdbuf() << std::flush;
  std::filesystem::remove(path);
}

}  // namespace

LaunchResult launch_or_refuse(const Launch& request) {
  try {
    return launch(request);
  } catch (const std::runtime_error& error) {
    return {.exit_status = kRefusedStatus, .outcome = {.refusal = sim::Refusal{error.what()}}};
  }
}

ScheduleQueue::ScheduleQueue(Launch first, uint64_t schedules, uint64_t jobs)
    : first_(std::move(first)),
      schedules_(schedules),
      jobs_(std::min(jobs, schedules)),
      input_start_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {
  if (jobs_ < 2) return;
  outputs_.emplace();
  for (uint64_t job = 0; job < jobs_; ++job) {
    workers_.emplace_back([this] {
      for (std::unique_lock lock(mutex_); !cancelled_ && started_ < schedules_;)
        if (!run_one(lock)) changed_.wait(lock);
    });
  }
}

ScheduleQueue::~ScheduleQueue() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  changed_.notify_all();
}

Launch ScheduleQueue::launch_of(uint64_t index) const {
  Launch request = first_;
  request.options.schedule.seed += index;
  return request;
}

std::string ScheduleQueue::output_of(uint64_t index) const { return fmt::format("{}/{}", outputs_->path(), index); }

bool ScheduleQueue::run_one(std::unique_lock<std::mutex>& lock) {
  if (started_ >= taken_ + kAheadForEachJob * jobs_) return false;
  const uint64_t index = started_++;
  Launch request = launch_of(index);
  request.silent = true;
  request.on_finding = nullptr;
  request.on_progress = nullptr;
  request.output_file = output_of(index);
  request.cancelled = &cancelled_;
  lock.unlock();
  LaunchResult result = launch_or_refuse(request);
  lock.lock();
  done_[index] = std::move(result);
  changed_.notify_all();
  return true;
}

LaunchResult ScheduleQueue::next() {
  if (workers_.empty()) {
    if (input_start_ >= 0) lseek(STDIN_FILENO, input_start_, SEEK_SET);  // Every schedule reads the same input file.
    return launch_or_refuse(launch_of(taken_++));
  }
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return done_.contains(taken_); });
  pass_on(output_of(taken_), std::cout);
  pass_on(output_of(taken_) + ".errors", std::cerr);
  changed_.notify_all();
  return std::move(done_.extract(taken_++).mapped());
}

}  // namespace simtcheck::runner
