// This process's run: its simulator, and where the findings go.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>

#include "sim/exec/system.h"
#include "sim/host/error.h"
#include "sim/host/host_sites.h"
#include "sim/host/loose_ends.h"
#include "sim/journal/finding_log.h"
#include "sim/journal/journal.h"

namespace simtcheck::sim::host {

// A process reports in one of three ways: to its launcher's journal; to itself, once it has used the control
// interface; or, with neither, to standard error.
class Run final : public FindingSink {
 public:
  // Who hears of findings. While a test in this process does, neither a hang nor a refusal ends the process.
  enum class Audience : uint8_t { launcher, launcher_and_test, test };

  explicit Run(void (*on_first_start)()) : on_first_start_(on_first_start) {}

  // Made on first use, so that a shell or a test driver that inherits the simulator pays nothing for it.
  System& system() {
    if (!system_) start_as_launched();
    return *system_;
  }
  bool has_started() const { return system_ != nullptr; }
  const Options& options();  // This is a use too.
  HostSites& sites() { return sites_; }
  // Counts the times that the simulator lost its memory and streams.
  uint64_t epoch() const { return epoch_; }
  bool is_controlled() const { return controlled_; }
  bool is_exiting() const { return exiting_; }

  // The control interface. `begin` throws std::invalid_argument for bad options.
  void begin(const Options& options);
  Outcome outcome(std::vector<Finding> loose_ends);  // The run may go on, and tie those up.

  void reschedule(uint64_t seed, Audience audience);
  // The same with no change of schedule. Findings bear the test's name, if it has one.
  void listen(Audience audience, std::string test);
  Audience audience() const { return audience_; }
  uint64_t first_seed() const { return first_seed_; }
  bool is_proving() { return options().schedule.policy == Policy::directed; }
  // The findings that the test has not been given yet, and the refusal if there is one.
  Outcome take_news();

  void report(Finding finding) override;
  SourceLine resolve(HostSite site) override { return sites_.resolve(site); }
  void report_unseen_errors();
  void count_launch(bool is_checked);
  void count_operator();
  void keep_to_memory_limit();  // Begins each call, for what the host layer itself keeps.
  uint64_t launches() const { return launches_; }
  uint64_t operators() const { return operators_; }
  // Ends each call: tells the launcher what would be lost if the process ended now.
  void take_stock();
  UnseenErrors& unseen_errors() { return unseen_; }
  // See Machine::before_deciding.
  std::function<std::optional<std::vector<Choice>>()> before_deciding;
  std::function<std::vector<CompiledFunction>()> take_compiled_functions;
  // From now on this is one run of a search, and tells only its server.
  void leave_journal();

  void after_fork_in_child();
  void clear_system();
  Error sticky_error() const;

  // Unless the process is controlled or a test listens, these end it.
  void refuse(Refusal refusal);
  void stop_if_hung();

  // Runs the work that is still queued at exit, and later tells the launcher the totals.
  void finish_work(bool host_shares_memory);
  bool has_own_work() const { return system_ && !controlled_ && (!is_forked_ || launched_since_fork_); }
  void publish_totals() const;

 private:
  void start_as_launched();
  void start(const Options& options);
  void complete(Finding& finding);
  void summarise(Outcome& outcome) const;
  bool file(Finding finding, Outcome& outcome);
  void publish(const Outcome& part) const;
  [[noreturn]] void stop(int status) const;

  void (*const on_first_start_)();
  std::optional<Journal> journal_ = Journal::from_environment();
  std::unique_ptr<System> system_;
  // A forked child has a copy of the simulator, and must not report it again.
  bool is_forked_ = false;
  bool launched_since_fork_ = false;
  uint64_t work_left_ = 0;  // Our share of the journal's count.
  UnseenErrors unseen_;
  Options options_;
  FindingLog log_;
  HostSites sites_;
  Outcome outcome_;  // Kept only when controlled, or for a test.
  Audience audience_ = Audience::launcher;
  std::string test_;
  uint64_t first_seed_ = 0;
  bool was_rescheduled_ = false;
  uint64_t launches_ = 0;
  uint64_t operators_ = 0;
  uint64_t calls_ = 0;
  uint64_t epoch_ = 0;
  bool controlled_ = false;
  bool exiting_ = false;
  bool is_served_ = false;
  bool has_failed_ = false;
  bool device_lost_ = false;  // It was reset after a fault. A GPU then serves that process no more.
};

}  // namespace simtcheck::sim::host
