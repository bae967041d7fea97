// Rule: a launch hangs if none of its threads can run and nothing queued can change that, or if it passes a step
// budget. Blind spot: with no machine code for sm_90 the register count is unknown, and more blocks may fit here.
#include <fmt/format.h>

#include <algorithm>

#include "sim/base/names.h"
#include "sim/check/checks.h"
#include "sim/check/last_writes.h"
#include "sim/exec/access.h"
#include "sim/exec/barriers.h"
#include "sim/exec/collectives.h"
#include "sim/exec/mbarriers.h"
#include "sim/text/values.h"

namespace simtcheck::sim {
namespace {

// The threads that are stuck at one instruction.
struct Waiters {
  const Warp* warp;
  const Path* path;  // The first of them.
  const Step* step;
  uint64_t threads = 0;
};

bool spins(const Path& path) { return path.state == Path::State::parked || path.state == Path::State::at_gate; }

std::optional<Mbarrier> awaited_mbarrier(const Warp& warp, const Path& path) {
  if (path.state != Path::State::parked || path.poll->info->action != Action::mbarrier ||
      warp.probe.mbarrier == nullptr)
    return std::nullopt;
  return read_as<Mbarrier>(warp.probe.mbarrier);
}

std::string action_of(const Warp& warp, const Path& path) {
  switch (path.state) {
    case Path::State::at_cluster_wait:
      return fmt::format("waits at the cluster's barrier for {} more threads",
                         warp.block->own_cluster().awaited_threads);
    case Path::State::at_product:
      return "waits at a wgmma for the rest of its warpgroup, which is four whole warps";
    case Path::State::at_register_wait:
      return fmt::format("waits in setmaxnreg to go from {} registers to {}, and the other warps give up too few",
                         warp.registers, warp.wanted_registers);
    case Path::State::at_gate:
    case Path::State::parked:
      if (const auto state = awaited_mbarrier(warp, path)) {
        return fmt::format(
            "waits on an mbarrier whose phase lacks {} of its {} arrivals, and has had {} bytes {} than it expects",
            int64_t{state->pending}, int64_t{state->expected}, std::abs(int64_t{state->bytes}),
            state->bytes < 0 ? "more" : "fewer");
      }
      return path.poll->flow == Flow::latch ? "loops for ever" : "spins on memory that no longer changes";
    case Path::State::at_collective: {
      const LaneMask awaited = awaited_lanes(warp, path);
      return awaited != 0 ? fmt::format("waits at a warp collective for the lanes {:#010x}", awaited)
                          : "waits at a warp collective whose lanes give different masks";
    }
    case Path::State::at_grid_wait:
      return "waits for the kernel before its own";
    case Path::State::at_barrier:
      return fmt::format("waits at barrier {} for the rest of its warp", barrier_of(path));
    default: {
      const Barrier& barrier = warp.block->barriers[barrier_of(path)];
      const uint32_t expected =
          barrier.threads != 0 ? barrier.threads / kWarpSize : std::popcount(warp.block->live_warps);
      return fmt::format("waits at barrier {}, which {} of {} warps have reached", barrier_of(path), barrier.arrivals,
                         expected);
    }
  }
}

std::vector<Waiters> find_waiters(std::span<Launch* const> launches) {
  std::vector<Block*> blocks;
  for (const Launch* launch : launches) {
    const size_t first = blocks.size();
    for (const auto& block : launch->blocks()) blocks.push_back(block.get());
    std::sort(blocks.begin() + static_cast<ptrdiff_t>(first), blocks.end(),
              [](const Block* a, const Block* b) { return a->index < b->index; });
  }
  std::vector<Waiters> all;
  for (Block* block : blocks) {
    for (Warp& warp : block->warps) {
      for (const Path& path : warp.all_paths()) {
        const bool is_past = path.state >= Path::State::at_cluster_wait;
        const Step* step = spins(path) ? path.poll : path.step - (is_past ? 1 : 0);
        auto same = std::ranges::find(all, step, &Waiters::step);
        if (same == all.end()) same = all.insert(same, {&warp, &path, step});
        same->threads += std::popcount(path.lanes);
      }
    }
  }
  // Those that spin are the likelier cause.
  std::ranges::stable_partition(all, [](const Waiters& waiters) { return spins(*waiters.path); });
  return all;
}

// A thread at a gate has yet to make its access, so the address is still in its register.
uint64_t polled_address(const Warp& warp, const Path& path) {
  const Step& poll = *path.poll;
  if (path.state != Path::State::at_gate) return warp.probe.last_poll == &poll ? warp.probe.polled : 0;
  const auto* atomic = std::get_if<AtomicForm>(&poll.info->form);
  const MemoryForm* form = atomic != nullptr ? atomic : std::get_if<MemoryForm>(&poll.info->form);
  if (form == nullptr) return 0;
  const Slot base = poll.info->slots[poll.info->outputs];
  const int lane = first_lane(path.lanes);
  const Registers& registers = path.frame->registers;
  const uint64_t window = window_of(form->space);
  return window != 0 ? window + static_cast<uint32_t>(registers.at<uint32_t>(base)[lane] + poll.immediate)
                     : registers.at<uint64_t>(base)[lane] + poll.immediate;
}

// Adds the word that the finding's first location polls, its value, and who last wrote it.
void describe_word(Finding& finding, const Machine& machine, const LastWrites& writes, const Warp& warp,
                   const Step& poll, uint64_t address) {
  const Site* site = poll.info->site;
  if (site == nullptr || site->element == 0 || poll.info->action == Action::mbarrier) return;
  const Storage* storage = machine.memory.find(address);
  for (const auto& shared : warp.block->shared) storage = shared->holds(address, site->size) ? shared.get() : storage;
  if (storage == nullptr || !storage->holds(address, site->size)) return;
  const uint64_t offset = address - storage->address;
  describe_memory(finding, *storage, offset, site->element);
  finding.locations.front().value = "reads " + value_text({storage->data + offset, site->size}, site->element);
  if (std::optional<Location> writer = writes.find(*storage, offset, *warp.block)) {
    writer->action = "was the last to write that word";
    finding.related = {std::move(*writer)};
  }
}

void report_deadlock(const Machine& machine, const LastWrites& writes, std::span<Launch* const> launches) {
  const std::vector<Waiters> all = find_waiters(launches);
  Finding finding{.kind = Kind::hang, .summary = "every thread that is left waits for another"};
  for (const Waiters& waiters : all) {
    Location& location = finding.locations.emplace_back(
        locate(*waiters.warp, first_lane(waiters.path->lanes), *waiters.step, action_of(*waiters.warp, *waiters.path)));
    if (waiters.threads > 1) location.actor += fmt::format(" and {} more", waiters.threads - 1);
  }
  if (!all.empty() && spins(*all[0].path))
    describe_word(finding, machine, writes, *all[0].warp, *all[0].step, polled_address(*all[0].warp, *all[0].path));
  const auto any_is = [&](Path::State state) {
    return std::ranges::any_of(all, [&](const Waiters& waiters) { return waiters.path->state == state; });
  };
  uint64_t unstarted = 0;
  for (const Launch* launch : launches) unstarted += launch->blocks_to_start();

  const auto has_wrong_bytes = [](const Waiters& waiters) {
    const auto state = awaited_mbarrier(*waiters.warp, *waiters.path);
    return state && state->pending == 0;
  };
  if (std::ranges::any_of(all, has_wrong_bytes)) {
    finding.advice =
        "an expect_tx of just the bytes that the phase's copies deliver. A tensor copy delivers its whole box, "
        "even where that lies outside the tensor, and a multicast delivers to every block in its mask.";
  } else if (any_is(Path::State::at_register_wait)) {
    finding.advice = "a setmaxnreg.dec that frees enough. A block never has more registers than it was launched with.";
  } else if (any_is(Path::State::parked) || any_is(Path::State::at_gate)) {
    finding.advice = unstarted == 0
                         ? "a write that ends the spin. Every thread that could make it has exited or is waiting too."
                         : fmt::format(
                               "room for {} more blocks, which cannot start until a resident one ends. If the spin "
                               "waits for them, launch no more blocks than fit at once.",
                               unstarted);
  } else {
    // With no spin, the cause is a misuse that has a kind of its own.
    if (!all.empty()) finding.cause = "a deadlock in kernel " + kernel_name(finding.locations.front().kernel);
    Finding cause = finding;
    const bool in_warp = any_is(Path::State::at_collective);
    cause.kind = in_warp ? Kind::warp_sync : Kind::barrier;
    cause.summary = in_warp ? "a warp collective waits for lanes that never join it"
                            : "a barrier waits for threads that never reach it";
    finding.advice = cause.advice =
        in_warp ? "a mask that names just the lanes that run the instruction, the same in all of them."
                : "an arrival from every warp that the barrier counts, once in each phase.";
    if (machine.options.checks) machine.findings.report(std::move(cause));
  }
  machine.findings.report(std::move(finding));
}

void report_livelock(const Machine& machine, const LastWrites& writes, const BudgetSpent& spent) {
  const auto& [context, latch, evidence] = spent;
  const Warp& warp = *context.warp;
  const int lane = first_lane(warp.running->lanes);
  Finding finding{
      .kind = Kind::hang,
      .summary = "a step budget ran out, so this is a likely livelock and not a proven one: " + std::string(evidence),
      .advice = "a way out of the loop. If it does end, raise --max-steps."};
  if (const Step* poll = warp.probe.last_poll) {
    finding.locations.push_back(locate(warp, lane, *poll, "polls"));
    describe_word(finding, machine, writes, warp, *poll, warp.probe.polled);
  }
  finding.locations.push_back(locate(warp, lane, latch, "loops"));
  machine.findings.report(std::move(finding));
}

class HangChecker {
 public:
  explicit HangChecker(Machine& machine) : machine_(machine), writes_(machine) { machine.observers.subscribe(writes_); }

  void on(const Deadlocked& event) const { report_deadlock(machine_, writes_, event.launches); }
  void on(const BudgetSpent& event) const { report_livelock(machine_, writes_, event); }

 private:
  const Machine& machine_;
  LastWrites writes_;
};

}  // namespace

void check_hangs(Machine& machine) { machine.observers.add<HangChecker>(machine); }

}  // namespace simtcheck::sim
