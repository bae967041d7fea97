// Rule: undefined data is a finding when it decides what a thread does to others or where it stores, or when a value
// computed from it reaches the host. Copying it is not. Data is undefined if nothing wrote it, or if a shuffle took it
// from an absent lane. Blind spot: registers that were never set.
#pragma once

#include <string_view>

#include "sim/check/undefined/origins.h"
#include "sim/check/undefined/register_taints.h"
#include "sim/exec/machine.h"

namespace simtcheck::sim {

// The undefined bits of up to eight bytes, and their history.
struct Undefined {
  uint64_t bits = 0;
  Taint taint;
};

constexpr uint64_t low_bytes(uint32_t count) { return count >= 8 ? ~uint64_t{0} : (uint64_t{1} << 8 * count) - 1; }

inline uint64_t used_bits(const Register& operand) {
  return operand.width == Width::predicate ? 1 : low_bytes(operand.bytes);
}

Undefined undefined_in_register(const Context& context, Slot slot, int lane);
void set_undefined(Context& context, Slot slot, int lane, const Undefined& undefined);

class UndefinedChecker {
 public:
  explicit UndefinedChecker(FindingSink& findings) : origins_(findings) {}

  // registers.cpp
  void on(const StepReached& event);
  void on(const CollectiveRuns& event) { compute(event.context, event.step, event.lanes, event.lanes); }
  void on(const RegisterCopied& copy);
  void on(const AbsentLanesRead& event);

  // memory.cpp
  void on(const StepAccess& access) {
    if (access.context.frame->followed || astray_ != 0 || !access.storage.defined.all() ||
        access.storage.has_unwritten_marks)
      follow(access);
  }
  void on(const RegularStep& access) {
    if (access.context.frame->followed || astray_ != 0 || !access.storage.defined.all()) follow(access);
  }
  void on(const IllegalAccess& access);
  void on(const Consumed& event);
  void on(const Derived& event);
  void on(const Combined& event);
  void on(const CopiedToHost& copy);
  void on(const UnwrittenRead& read);
  void on(const OperatorMisled& event);

 private:
  // Before the step runs. `lanes` are all that reached it, whatever its guard said.
  static void compute(Context& context, const Step& step, LaneMask lanes, LaneMask active);
  void require_defined(Context& context, const Step& step, Slot slot, LaneMask lanes, std::string_view outcome);

  bool takes_detour(Context& context, const Step& branch, LaneMask lanes);
  static void end_detours(Frame& frame, const Step& step, LaneMask lanes);
  void check_address(Context& context, const Step& step, LaneMask active);

  void follow(const StepAccess& access);
  void follow(const RegularStep& access);
  void follow_load(const StepAccess& access);
  void follow_store(const StepAccess& access);
  void follow_update(const StepAccess& access, int lane);
  Undefined undefined_in_memory(const Context& context, const Site& load, int lane, const Storage& storage,
                                uint64_t offset, uint32_t size, const std::byte* held = nullptr);
  void store_undefined(const StepAccess& access, int lane, uint64_t offset, uint32_t size, Undefined undefined);

  Taint fresh_taint(const Context& context, const Site& site, int lane, const Region* region) {
    return {.origin = origins_.number(site, *context.block->launch, region),
            .block = context.block->index,
            .thread = context.warp_index * kWarpSize + lane};
  }
  void report_use(const Context& context, const Step& step, int lane, const Taint& taint, std::string_view outcome) {
    if (origins_.is_new(taint, &step)) origins_.report(taint, locate(*context.warp, lane, step, "use"), outcome);
  }

  Origins origins_;
  Detours detours_;
  // Of the load that is about to run: the lanes whose address is undefined, and why.
  LaneMask astray_ = 0;
  Taint astray_taint_;
};

}  // namespace simtcheck::sim
