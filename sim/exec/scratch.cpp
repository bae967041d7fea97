#include "sim/exec/scratch.h"

namespace simtcheck::sim {

Scratch::Scratch(const Step& original)
    : info{.action = original.info->action,
           .form = original.flow == Flow::collective ? original.info->form : StepForm{},
           .site = original.info->site,
           .operands = original.info->operands,
           .outputs = original.info->outputs,
           .tracking = original.info->tracking,
           .routine = original.info->routine,
           .statement = original.info->statement},
      step(original) {
  frame.memory = Buffer(info.operands.size() * row_size(Width::wide));
  frame.registers.banks[kFrameBank] = reinterpret_cast<std::uintptr_t>(frame.memory.data()) - kFrameBank;
  for (uint32_t operand = 0; operand < info.operands.size(); ++operand) {
    info.slots.push_back(info.operands[operand].slot = Slot{operand * row_size(Width::wide) + kFrameBank});
    if (operand < step.slot.size()) step.slot[operand] = info.slots.back();
  }
  step.all_slots = info.slots.data();
  step.guard = Slot{};
  step.info = &info;
}

uint64_t read_lane(const Registers& registers, const Register& source, int lane) {
  if (source.width == Width::predicate) return *registers.at<LaneMask>(source.slot) >> lane & 1;
  return source.width == Width::word ? registers.at<uint32_t>(source.slot)[lane]
                                     : registers.at<uint64_t>(source.slot)[lane];
}

void write_lane(Registers& registers, const Register& target, int lane, uint64_t value) {
  if (target.width == Width::predicate) {
    LaneMask& predicate = *registers.at<LaneMask>(target.slot);
    predicate = (predicate & ~lane_bit(lane)) | static_cast<LaneMask>(value & 1) << lane;
  } else if (target.width == Width::word) {
    registers.at<uint32_t>(target.slot)[lane] = value;
  } else {
    registers.at<uint64_t>(target.slot)[lane] = value;
  }
}

void copy_lanes(const Context& context, const Frame& from, const Register& source, Frame& to, const Register& target,
                LaneMask lanes) {
  for (const int lane : EachLane{lanes})
    write_lane(to.registers, target, lane, read_lane(from.registers, source, lane));
  if (from.followed || to.followed)
    context.machine->observers.emit(RegisterCopied{from, source.slot, to, target.slot, lanes});
}

}  // namespace simtcheck::sim
