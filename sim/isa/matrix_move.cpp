// ldmatrix, stmatrix and movmatrix, on 8x8 matrices of 16-bit elements.
//
// A row in memory is one 16-byte access by the lane that gives its address, so the checkers see what the hardware does.
// A permutation across the warp then turns rows into fragments, or the other way round.
#include "sim/isa/families.h"
#include "sim/isa/fragment.h"
#include "sim/isa/lanewise.h"

namespace simtcheck::sim::isa {
namespace {

constexpr int kWordsPerRow = 4;
constexpr int kMaxMatrices = 4;

struct Transfer {
  uint8_t matrices;
  bool transposed;
};

// A matrix's 32 words in row order, which is also a fragment's order of lanes.
using Words = uint32_t[kWarpSize];

void transpose(Words& words) {
  Words result;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const int row = lane / 4;
    const auto element = [&](int column) { return words[4 * column + row / 2] >> (row % 2 * 16) & 0xffff; };
    result[lane] = element(lane % 4 * 2) | element(lane % 4 * 2 + 1) << 16;
  }
  std::ranges::copy(result, words);
}

void lanes_with_rows(const Instruction& instruction, Registers& registers, LaneMask active) {
  write_predicate(registers, instruction.slot[0],
                  kAllLanes >> (kWarpSize - 8 * options_of<Transfer>(instruction).matrices), active);
}

// Operands: a fragment for each matrix; the four words of the row that each lane loaded.
void rows_to_fragments(const Instruction& instruction, Registers& registers, LaneMask /*active*/) {
  const auto [count, transposed] = options_of<Transfer>(instruction);
  Words matrices[kMaxMatrices];
  for (int word = 0; word < kWordsPerRow; ++word) {
    const uint32_t* rows = registers.at<uint32_t>(slot_at(instruction, count + word));
    for (int lane = 0; lane < kWarpSize; ++lane) matrices[lane / 8][lane % 8 * kWordsPerRow + word] = rows[lane];
  }
  for (int index = 0; index < std::min<int>(count, kMaxMatrices); ++index) {  // g++ 16 must see the bound.
    if (transposed) transpose(matrices[index]);
    std::ranges::copy(matrices[index], registers.at<uint32_t>(instruction.slot[index]));
  }
}

// Operands: the four words of the row that each lane will store; a fragment for each matrix.
void fragments_to_rows(const Instruction& instruction, Registers& registers, LaneMask /*active*/) {
  const auto [count, transposed] = options_of<Transfer>(instruction);
  Words matrices[kMaxMatrices] = {};
  for (int index = 0; index < count; ++index) {
    std::copy_n(registers.at<uint32_t>(slot_at(instruction, kWordsPerRow + index)), kWarpSize, matrices[index]);
    if (transposed) transpose(matrices[index]);
  }
  for (int word = 0; word < kWordsPerRow; ++word) {
    uint32_t* rows = registers.at<uint32_t>(instruction.slot[word]);
    for (int lane = 0; lane < kWarpSize; ++lane) rows[lane] = matrices[lane / 8][lane % 8 * kWordsPerRow + word];
  }
}

void transpose_fragment(const Instruction& instruction, Registers& registers, LaneMask /*active*/) {
  Words words;
  std::copy_n(registers.at<uint32_t>(instruction.slot[1]), kWarpSize, words);
  transpose(words);
  std::ranges::copy(words, registers.at<uint32_t>(instruction.slot[0]));
}

Semantics across_warp(Handler run, Transfer transfer = {}) {
  return {run, pack_options(transfer), Dataflow::moves, true};
}

void take_matrix_modifiers(Form& form) {
  take_sync_aligned(form);
  form.require("m8n8");
  form.take_type({Type::b16});
}

void lower_transfer(Form& form) {
  const bool loads = form.opcode() == "ldmatrix";
  take_matrix_modifiers(form);
  const Transfer transfer{static_cast<uint8_t>(1 << form.require_one_of({"x1", "x2", "x4"})), form.take("trans")};
  std::vector<std::string_view> access{"v4", "b32"};
  if (form.take_one_of({"shared", "shared::cta"})) access.insert(access.begin(), "shared");
  form.expect_operands(2);
  const std::vector<Operand> fragments = form.vector_operand(loads ? 0 : 1, transfer.matrices, Type::b32);

  std::vector<Operand> row;
  Term row_vector = vector_of({});
  for (int word = 0; word < kWordsPerRow; ++word)
    row_vector.parts.push_back(row.emplace_back(form.temporary(Type::b32)).term);
  const Term has_row = form.compute(across_warp(lanes_with_rows, transfer), Type::pred, {}).term;
  if (loads) {
    form.emit_statement("ld", access, {row_vector, form.operand(1)}, has_row);
    form.emit(across_warp(rows_to_fragments, transfer), fragments, row);
  } else {
    form.emit(across_warp(fragments_to_rows, transfer), row, fragments);
    form.emit_statement("st", access, {form.operand(0), row_vector}, has_row);
  }
}

void lower_movmatrix(Form& form) {
  take_matrix_modifiers(form);
  form.require("trans");
  form.emit(across_warp(transpose_fragment), {Type::b32, Type::b32});
}

constexpr Opcode kOpcodes[] = {
    {"ldmatrix", lower_transfer}, {"stmatrix", lower_transfer}, {"movmatrix", lower_movmatrix}};

}  // namespace

Family matrix_move_family() { return kOpcodes; }

}  // namespace simtcheck::sim::isa
