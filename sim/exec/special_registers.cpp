// What the special registers hold.
#include "sim/exec/handlers.h"
#include "sim/exec/spin.h"
#include "sim/isa/lanewise.h"

namespace simtcheck::sim {
namespace {

using Read = uint64_t (*)(const Context& context, uint32_t lane, uint64_t which);

template <class Cell, Read kRead>
void read_lanes(const Instruction& instruction, Registers& registers, LaneMask active) {
  Cell values[kWarpSize];
  for (int lane = 0; lane < kWarpSize; ++lane) values[lane] = kRead(context_of(registers), lane, instruction.immediate);
  isa::write_row(registers.at<Cell>(instruction.slot[0]), values, active);
}

uint64_t constant(const Context&, uint32_t, uint64_t value) { return value; }
uint64_t block_size(const Context& context, uint32_t, uint64_t axis) { return context.launch->shape.block[axis]; }
uint64_t grid_size(const Context& context, uint32_t, uint64_t axis) { return context.launch->shape.grid[axis]; }
uint64_t block_index(const Context& context, uint32_t, uint64_t axis) { return context.block->coordinates[axis]; }
uint64_t lane_index(const Context&, uint32_t lane, uint64_t) { return lane; }
uint64_t warp_index(const Context& context, uint32_t, uint64_t) { return context.warp_index; }
uint64_t grid_id(const Context& context, uint32_t, uint64_t) { return context.launch->operation->number + 1; }
uint64_t cluster_size(const Context& context, uint32_t, uint64_t axis) {
  return axis < 3 ? context.launch->shape.cluster[axis] : context.launch->shape.cluster_blocks();
}

uint64_t index_in_cluster(const Context& context, uint32_t, uint64_t axis) {
  return axis < 3 ? context.block->coordinates[axis] % context.launch->shape.cluster[axis] : context.block->rank;
}

uint64_t cluster_index(const Context& context, uint32_t, uint64_t axis) {
  return context.block->coordinates[axis] / context.launch->shape.cluster[axis];
}

uint64_t clusters_in_grid(const Context& context, uint32_t, uint64_t axis) {
  return context.launch->shape.grid[axis] / context.launch->shape.cluster[axis];
}

uint64_t multiprocessors(const Context& context, uint32_t, uint64_t) {
  return context.machine->options.device.multiprocessors;
}
uint64_t multiprocessor(const Context& context, uint32_t, uint64_t) {
  const bool is_placed = context.machine->options.schedule.version > 1;
  return is_placed ? context.block->place : context.block->index % multiprocessors(context, 0, 0);
}

uint64_t thread_index(const Context& context, uint32_t lane, uint64_t axis) {
  const auto& block = context.launch->shape.block;
  const uint32_t thread = context.warp_index * kWarpSize + lane;
  return axis == 0 ? thread % block[0] : axis == 1 ? thread / block[0] % block[1] : thread / block[0] / block[1];
}

uint64_t lane_mask(const Context&, uint32_t lane, uint64_t parts) {
  const LaneMask own = LaneMask{1} << lane;
  return ((parts & 1) != 0 ? own - 1 : 0) | ((parts & 2) != 0 ? own : 0) | ((parts & 4) != 0 ? ~(own | (own - 1)) : 0);
}

uint64_t shared_size(const Context& context, uint32_t, uint64_t with_static) {
  const uint32_t dynamic = context.launch->shape.dynamic_shared;
  return with_static != 0 ? round_up(dynamic + context.launch->code.static_shared, 128) : dynamic;
}

// The driver passes a cooperative launch's barrier in two environment registers.
uint64_t grid_barrier(const Context& context, uint32_t, uint64_t shift) {
  return context.launch->grid_barrier != nullptr ? context.launch->grid_barrier->address >> shift : 0;
}

// A warp that keeps reading the clock is waiting for it, so time goes the faster the longer it does.
template <class Cell, uint64_t kCyclesPerTick>
void read_clock(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  context.cycles_before_turn += 16 + uint64_t{4} * context.warp->clock_reads++;
  disarm_probe(context);
  note_undetermined(context, step_of(instruction), active, "a kernel reads the clock");
  constexpr uint64_t kNanosecondsSince1970 = uint64_t{25} << 56;  // A GPU's global timer tells the date.
  const bool is_dated = kCyclesPerTick != 1 && context.machine->options.schedule.version > 1;
  const uint64_t now =
      (context.cycles() / kCyclesPerTick + (is_dated ? kNanosecondsSince1970 : 0)) >> instruction.immediate;
  for (const int lane : EachLane{active}) registers.at<Cell>(instruction.slot[0])[lane] = now;
}

template <class Cell>
void read_multiprocessor(const Instruction& instruction, Registers& registers, LaneMask active) {
  note_undetermined(context_of(registers), step_of(instruction), 0, "a kernel asks which multiprocessor it runs on");
  read_lanes<Cell, multiprocessor>(instruction, registers, active);
}

void is_explicit_cluster(const Instruction& instruction, Registers& registers, LaneMask active) {
  isa::write_predicate(registers, instruction.slot[0],
                       context_of(registers).launch->shape.names_cluster ? kAllLanes : 0, active);
}

template <class Cell>
Handler reader_of(Special special) {
  switch (special) {
    case Special::constant:
      return read_lanes<Cell, constant>;
    case Special::lane_index:
      return read_lanes<Cell, lane_index>;
    case Special::lane_mask:
      return read_lanes<Cell, lane_mask>;
    case Special::warp_index:
      return read_lanes<Cell, warp_index>;
    case Special::thread_index:
      return read_lanes<Cell, thread_index>;
    case Special::block_size:
      return read_lanes<Cell, block_size>;
    case Special::block_index:
      return read_lanes<Cell, block_index>;
    case Special::grid_size:
      return read_lanes<Cell, grid_size>;
    case Special::grid_id:
      return read_lanes<Cell, grid_id>;
    case Special::grid_barrier:
      return read_lanes<Cell, grid_barrier>;
    case Special::multiprocessor:
      return read_multiprocessor<Cell>;
    case Special::multiprocessors:
      return read_lanes<Cell, multiprocessors>;
    case Special::shared_size:
      return read_lanes<Cell, shared_size>;
    case Special::cluster_size:
      return read_lanes<Cell, cluster_size>;
    case Special::index_in_cluster:
      return read_lanes<Cell, index_in_cluster>;
    case Special::cluster_index:
      return read_lanes<Cell, cluster_index>;
    case Special::clusters_in_grid:
      return read_lanes<Cell, clusters_in_grid>;
    case Special::is_explicit_cluster:
      return is_explicit_cluster;
    case Special::cycles:
      return read_clock<Cell, 1>;
    case Special::nanoseconds:
      return read_clock<Cell, Context::kCyclesPerNanosecond>;
  }
  return nullptr;
}

}  // namespace

Handler special_register_handler(Special special, Width width) {
  return width == Width::wide ? reader_of<uint64_t>(special) : reader_of<uint32_t>(special);
}

}  // namespace simtcheck::sim
