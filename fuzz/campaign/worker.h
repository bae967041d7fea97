// Runs cases in a suite's process, and starts another whenever a case takes that one down.
#pragma once

#include <atomic>
#include <memory>
#include <stdexcept>

#include "fuzz/campaign/suite_process.h"
#include "fuzz/campaign/trial.h"
#include "runner/journal_folder.h"
#include "sim/journal/journal.h"

namespace simtcheck::fuzz {

struct PropertyInfo {
  std::string name;
  uint32_t cost = 1;
  bool exhaustive = false;
};

// A field of an exact case that the property cannot use. The message names it.
class BadInput : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Used by one thread. A suite that cannot start throws std::runtime_error; a signal or `cancelled`, Interrupted.
class Worker {
 public:
  explicit Worker(Suite suite, const std::atomic<bool>* cancelled = nullptr)
      : suite_(std::move(suite)), cancelled_(cancelled) {}

  const Suite& suite() const { return suite_; }
  const std::vector<PropertyInfo>& properties();

  // A crash or a timeout is a verdict like any other. A worker that someone killed is not: the case runs again.
  Verdict run(const Trial& trial);

  bool alive() const { return process_ != nullptr; }
  void stop() { process_.reset(); }
  size_t killed() const { return killed_; }

 private:
  void start();
  void exchange(const Trial& trial, bool announce, Verdict& verdict);
  std::optional<SuiteProcess::Ended> attempt(const Trial& trial, bool announce, double seconds, Verdict& verdict);

  // Where the processes that a property starts report. The suite's own outcome comes over the socket.
  struct Children {
    Children() { tell_options(); }
    void tell_options() const;

    runner::JournalFolder folder;
    sim::Journal journal{folder.path()};
    sim::Options options;
  };

  void prepare_children(const sim::Options& options);
  void hear_children(sim::Outcome& outcome);

  Suite suite_;
  std::optional<Children> children_;
  const std::atomic<bool>* cancelled_;
  std::unique_ptr<SuiteProcess> process_;
  std::vector<PropertyInfo> properties_;
  size_t killed_ = 0;
};

}  // namespace simtcheck::fuzz
