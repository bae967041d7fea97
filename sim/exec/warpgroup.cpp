// wgmma. The four warps meet, and its operands are read from shared memory at once; only the ordering knows that the
// reads are still in flight. Each warp then computes its own rows.
#include "sim/isa/warpgroup.h"

#include <bit>
#include <cstring>

#include "sim/base/refused.h"
#include "sim/exec/bulk_copy.h"
#include "sim/exec/handlers.h"
#include "sim/exec/spin.h"
#include "sim/isa/lanewise.h"

namespace simtcheck::sim {
namespace {

using isa::WideProduct;

constexpr uint32_t kWarpRows = WideProduct::kRows / kWarpgroupSize;

// A row of A or a column of B that has undefined bytes, and some of those.
struct UndefinedLine {
  bool of_b;
  uint32_t line;
  Bytes bytes;
};

struct Warpgroup {
  uint32_t arrivals = 0;
  std::array<uint64_t, 3> agreed{};  // The form and the two descriptors.
  isa::SharedOperands operands;
  std::vector<UndefinedLine> undefined;
};

struct Warpgroups final : Attachment {
  std::array<Warpgroup, kMaxWarps / kWarpgroupSize> groups;
};

Warpgroup& group_of(const Context& context) {
  return attached<Warpgroups>(context.block->warpgroups).groups[context.warp_index / kWarpgroupSize];
}

// PTX ISA, "Shared Memory Matrix Layout". A line is a row of A or a column of B.
class Matrix {
 public:
  Matrix(const Context& context, const Step& step, uint64_t descriptor, bool transposed)
      : start_(field(descriptor, 0)),
        leading_(field(descriptor, 16)),
        stride_(field(descriptor, 32)),
        first_row_(descriptor >> 49 & 7),
        span_(descriptor >> 62 == 0 ? kChunk : 256 >> (descriptor >> 62)),
        transposed_(transposed) {
    if ((descriptor >> 15 & 1) != 0) {
      throw Refused("a wgmma descriptor holds a whole shared address. Keep only its low 18 bits, as the PTX ISA says",
                    step.info->source());
    }
    // Dynamic memory starts at 0, and so does a variable that has no place.
    const std::vector<SharedVariable>& variables = context.launch->code.shared;
    for (size_t index = 0; index < variables.size(); ++index) {
      const SharedVariable& variable = variables[index];
      const bool holds = variable.place != 0 && start_ - variable.place < variable.size;
      if (holds || variable.type == SharedVariable::Type::dynamic) stretch_ = kSharedWindow + shared_address(index);
      if (holds) break;
    }
  }

  // The generic address of a chunk. It holds 16 bytes of a line, or if transposed one element of each of eight lines.
  uint64_t chunk_at(uint32_t line, uint32_t byte) const {
    const uint32_t across = transposed_ ? byte / 2 : line;
    const uint32_t along = transposed_ ? line * 2 : byte;
    const bool swaps = transposed_ && span_ == kChunk;
    const uint32_t offset = across / 8 * (swaps ? leading_ : stride_) + across % 8 * span_ +
                            along / span_ * (swaps ? stride_ : leading_) + along % span_;
    return stretch_ + swizzled((start_ + offset) % kDescriptorReach, span_, first_row_);
  }

  bool is_transposed() const { return transposed_; }

 private:
  static uint32_t field(uint64_t descriptor, int shift) { return (descriptor >> shift & 0x3fff) * kChunk; }

  uint32_t start_, leading_, stride_, first_row_, span_;
  bool transposed_;
  uint64_t stretch_ = kSharedWindow;
};

// Reads a warpgroup's operands, on behalf of each of its warps in turn.
class Reading {
 public:
  Reading(Context& context, const Step& step, Warpgroup& group)
      : context_(context), group_(group), request_(context, step, *step.info->site, ptx::Space::shared) {}

  // Returns the addresses of the chunks.
  std::vector<uint64_t> gather(const Matrix& matrix, bool of_b, uint32_t first, uint32_t end, uint32_t bytes) {
    uint8_t* lines = of_b ? group_.operands.b.data() : group_.operands.a.data();
    const uint32_t lines_in_chunk = matrix.is_transposed() ? 8 : 1;
    const uint32_t piece = kChunk / lines_in_chunk;
    std::vector<uint64_t> chunks;
    for (uint32_t line = first; line < end; line += lines_in_chunk) {
      for (uint32_t byte = 0; byte < bytes; byte += piece) {
        request_.address[0] = chunks.emplace_back(matrix.chunk_at(line, byte));
        storage_ = &request_.resolve(0, kChunk, kChunk);
        Bytes from{storage_, chunks.back() - storage_->address};
        for (uint32_t own = line; own < line + lines_in_chunk; ++own, from.offset += piece) {
          std::memcpy(lines + size_t{own} * bytes + byte, from.data(), piece);
          for (uint32_t part = 0; !storage_->defined.defined(from.offset, piece) && part < piece; part += 2) {
            if (storage_->defined.defined(from.offset + part, 2)) continue;
            group_.undefined.push_back({of_b, own, from + part});
            break;
          }
        }
      }
    }
    return chunks;
  }

  void announce(std::vector<uint64_t>& chunks, uint32_t warp) {
    if (!context_.machine->ordering) return;
    const uint32_t running = std::exchange(context_.warp_index, warp);
    each_run(chunks, [&](uint64_t address, uint64_t size) {
      request_.address[0] = address;
      request_.announce_bytes(0, *storage_, size);
    });
    context_.warp_index = running;
  }

 private:
  Context& context_;
  Warpgroup& group_;
  MemoryRequest request_;
  Storage* storage_ = nullptr;  // Of the last matrix gathered.
};

void read_operands(Context& context, const Step& step, Warpgroup& group, uint32_t first_warp) {
  const auto product = isa::options_of<WideProduct>(step);
  Reading reading(context, step, group);
  group.undefined.clear();
  for (uint32_t warp = 0; warp < kWarpgroupSize && !product.a_in_registers; ++warp) {
    const Matrix a(context, step, group.agreed[1], product.a_transposed);
    std::vector<uint64_t> rows =
        reading.gather(a, false, warp * kWarpRows, (warp + 1) * kWarpRows, WideProduct::kBytesInA);
    reading.announce(rows, first_warp + warp);
  }
  const Matrix b(context, step, group.agreed[2], product.b_transposed);
  std::vector<uint64_t> columns = reading.gather(b, true, 0, product.columns(), product.bytes_in_b());
  for (uint32_t warp = 0; warp < kWarpgroupSize; ++warp) reading.announce(columns, first_warp + warp);
  group.operands.widen_b(product);
}

// An undefined row of A spoils a row of sums, and a column of B a column.
void spoil_sums(Context& context, const Step& step, const UndefinedLine& undefined) {
  const auto product = isa::options_of<WideProduct>(step);
  const uint32_t line = undefined.line;
  if (!undefined.of_b && line / kWarpRows != context.warp_index % kWarpgroupSize) return;
  const uint32_t in_tile = product.d == isa::Element::f16 ? 1 : 2;
  std::vector<Slot> sums;
  for (uint32_t index = 0; std::cmp_less(index, product.sum_registers()); ++index) {
    const uint32_t tile = index / in_tile;
    if (undefined.of_b ? tile / 2 == line / 8 && index % in_tile == line % in_tile : tile % 2 == line / 8 % 2)
      sums.push_back(step.all_slots[index]);
  }
  const LaneMask lanes = undefined.of_b ? 0x1111'1111U << line % 8 / 2 : 0xfU << line % 8 * 4;
  context.machine->observers.emit(
      Derived{context, step, sums, lanes, *undefined.bytes.storage, undefined.bytes.offset, 2});
}

}  // namespace

void meet_for_product(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  const Step& step = step_of(instruction);
  Warpgroup& group = group_of(context);
  disarm_probe(context);
  for (const int lane : EachLane{active}) {
    const std::array given{step.immediate, registers.at<uint64_t>(step.slot[2])[lane],
                           registers.at<uint64_t>(step.slot[3])[lane]};
    if (group.arrivals++ == 0) group.agreed = given;
    if (given != group.agreed) {
      context.machine->fail(Fault::illegal_instruction,
                            {.kind = Kind::warp_sync,
                             .summary = "the threads of a warpgroup differ on a wgmma or on its descriptors",
                             .locations = {locate(*context.warp, lane, step, "wgmma")},
                             .advice = "the same instruction and the same descriptors in all 128 threads."});
    }
    registers.at<uint64_t>(step.slot[0])[lane] = std::bit_cast<uint64_t>(&group.operands);
    registers.at<uint32_t>(step.slot[1])[lane] = context.warp_index % kWarpgroupSize * kWarpSize + lane;
  }
  context.warp->running->state = Path::State::at_product;
  context.must_reselect = true;
  if (group.arrivals != kWarpgroupSize * kWarpSize) return;
  group.arrivals = 0;
  const uint32_t first = context.warp_index - context.warp_index % kWarpgroupSize;
  read_operands(context, step, group, first);
  for (Warp& warp : std::span(context.block->warps).subspan(first, kWarpgroupSize)) {
    warp.change_state(Path::State::at_product, Path::State::ready);
    context.machine->scheduler.make_ready(warp);
  }
}

void issue_product(const Instruction& instruction, Registers& registers, LaneMask /*active*/) {
  Context& context = context_of(registers);
  for (const UndefinedLine& undefined : group_of(context).undefined)
    spoil_sums(context, step_of(instruction), undefined);
  context.machine->observers.emit(FragmentsUsed{context, step_of(instruction)});
}

void touch_fragments(const Instruction& instruction, Registers& registers, LaneMask /*active*/) {
  Context& context = context_of(registers);
  context.machine->observers.emit(FragmentsUsed{context, step_of(instruction)});
}

void commit_products(const Instruction& /*instruction*/, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  context.machine->observers.emit(ProductsCommitted{context.threads(active)});
}

void await_products(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  context.machine->observers.emit(
      ProductsAwaited{context.threads(active), static_cast<uint32_t>(instruction.immediate)});
}

}  // namespace simtcheck::sim
