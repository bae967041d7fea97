#include "sim/mutate/changes.h"

#include <initializer_list>

namespace simtcheck::sim {
namespace {

using ptx::Statement;
using ptx::Term;
using Words = std::initializer_list<std::string_view>;

bool is(const Statement& s, Words opcodes) { return std::ranges::find(opcodes, s.opcode) != opcodes.end(); }

bool has_any(const Statement& s, Words modifiers) {
  return std::ranges::find_first_of(s.modifiers, modifiers) != s.modifiers.end();
}

void remove(Statement& s, Words modifiers) {
  for (const std::string_view modifier : modifiers) std::erase(s.modifiers, modifier);
}

void replace(Statement& s, std::string_view from, std::string_view to) { std::ranges::replace(s.modifiers, from, to); }

void exchange(std::string_view& word, std::string_view a, std::string_view b) {
  word = word == a ? b : word == b ? a : word;
}

void exchange(Statement& s, std::string_view a, std::string_view b) {
  for (std::string_view& modifier : s.modifiers) exchange(modifier, a, b);
}

bool is_block_barrier(const Statement& s) {
  return is(s, {"bar", "barrier"}) && has_any(s, {"sync", "arrive"}) && !s.has("warp");
}

bool is_fence(const Statement& s) { return is(s, {"membar", "fence"}) && !has_any(s, {"proxy", "mbarrier_init"}); }

bool is_update(const Statement& s) { return is(s, {"atom", "red"}); }

bool is_access(const Statement& s) { return is_update(s) || is(s, {"ld", "st"}); }

bool is_strong_load_or_store(const Statement& s) {
  return is(s, {"ld", "st"}) && has_any(s, {"volatile", "relaxed"}) && !s.has("local");
}

// An atomic with no scope has the device's. Only one block can see shared memory, so there a scope changes nothing.
bool has_wide_scope(const Statement& s) {
  if (has_any(s, {"cta", "cluster", "shared", "shared::cta", "shared::cluster"})) return false;
  return is_fence(s) || is_update(s) || (is_access(s) && has_any(s, {"gpu", "sys"}));
}

void narrow_scope(Statement& s) {
  remove(s, {"gl", "gpu", "sys"});
  s.modifiers.insert(s.modifiers.begin(), "cta");
}

void drop_order(Statement& s, std::string_view dropped, std::string_view kept) {
  replace(s, dropped, "relaxed");
  replace(s, "acq_rel", kept);
}

bool has_zero_operand(const Statement& s, size_t index) {
  const Term& term = s.operands[index];
  return term.form != Term::Form::name && term.parts.empty() && term.value == 0;
}

// With two equal operands, or a zero on the right, most swaps would change nothing.
bool is_binary(const Statement& s, Words opcodes) {
  if (!is(s, opcodes) || s.operands.size() != 3 || has_zero_operand(s, 2)) return false;
  return s.operands[1].form != Term::Form::name || s.operands[1].name != s.operands[2].name;
}

bool is_addition(const Statement& s) {
  return is_binary(s, {"add", "sub"}) && !has_any(s, {"cc", "u16x2", "s16x2"});  // These have no matching `sub`.
}

// Not floats: those are so seldom equal that the mutant would say nothing.
bool is_integer_bound(const Statement& s) {
  return s.opcode == "setp" && has_any(s, {"lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"}) &&
         has_any(s, {"s16", "u16", "s32", "u32", "s64", "u64"});
}

// The compiler may mirror or negate a comparison. The same exchange moves the bound the same way in all four forms.
void move_bound(Statement& s) {
  exchange(s, "lt", "le");
  exchange(s, "gt", "ge");
  exchange(s, "lo", "ls");
  exchange(s, "hi", "hs");
}

void negate_equality(Statement& s) {
  exchange(s, "eq", "ne");
  exchange(s, "equ", "neu");
}

bool is_product(const Statement& s) {
  return s.opcode == "mul" && s.operands.size() == 3 && !has_any(s, {"wide", "hi"});
}

void multiply_to_add(Statement& s) {
  s.opcode = "add";
  remove(s, {"lo"});
}

bool has_addend(const Statement& s) {
  return is(s, {"mad", "fma"}) && s.operands.size() == 4 && !has_zero_operand(s, 3) &&
         !has_any(s, {"cc", "hi", "relu", "oob"});
}

void drop_addend(Statement& s) {
  s.opcode = "mul";
  s.operands.pop_back();
}

bool is_division(const Statement& s) { return is_binary(s, {"div", "rem"}) && !has_any(s, {"f32", "f64"}); }

void shift_left(Statement& s) {
  s.opcode = "shl";
  s.modifiers = {has_any(s, {"b64", "u64", "s64"}) ? "b64" : has_any(s, {"b32", "u32", "s32"}) ? "b32" : "b16"};
}

constexpr std::array<Change, 19> kChanges{{
    {"drop-barrier", "drop the barrier", true, is_block_barrier, nullptr},
    {"drop-syncwarp", "drop the warp barrier", true,
     [](const Statement& s) { return s.opcode == "bar" && s.has("warp"); }, nullptr},
    {"drop-fence", "drop the fence", true, is_fence, nullptr},
    {"drop-wait", "drop the wait for asynchronous copies", true,
     [](const Statement& s) {
       return s.opcode == "cp" && has_any(s, {"wait_group", "wait_all"});
     },
     nullptr},
    {"drop-grid-wait", "drop the wait for the kernel before", true,
     [](const Statement& s) { return s.opcode == "griddepcontrol" && s.has("wait"); }, nullptr},
    {"drop-acquire", "no longer acquire", true,
     [](const Statement& s) {
       return is_access(s) && has_any(s, {"acquire", "acq_rel"});
     },
     [](Statement& s) { drop_order(s, "acquire", "release"); }},
    {"drop-release", "no longer release", true,
     [](const Statement& s) {
       return is_access(s) && has_any(s, {"release", "acq_rel"});
     },
     [](Statement& s) { drop_order(s, "release", "acquire"); }},
    {"plain-access", "make the relaxed or volatile access plain", true, is_strong_load_or_store,
     [](Statement& s) {
       remove(s, {"volatile", "relaxed", "mmio", "cta", "cluster", "gpu", "sys"});
     }},
    {"narrow-scope", "narrow the scope to the block", true, has_wide_scope, narrow_scope},
    {"swap-atomic", "swap the atomic's min and max, or its and and or", true,
     [](const Statement& s) {
       return is_update(s) && has_any(s, {"min", "max", "and", "or"});
     },
     [](Statement& s) {
       exchange(s, "min", "max");
       exchange(s, "and", "or");
     }},
    {"move-bound", "move the bound by one", false, is_integer_bound, move_bound, "<>"},
    {"negate-equality", "swap == and !=", false,
     [](const Statement& s) {
       return s.opcode == "setp" && has_any(s, {"eq", "ne", "equ", "neu"});
     },
     negate_equality},
    {"swap-add", "swap + and -", false, is_addition, [](Statement& s) { exchange(s.opcode, "add", "sub"); }, "+-"},
    {"swap-min", "swap min and max", false,
     [](const Statement& s) {
       return is(s, {"min", "max"});
     },
     [](Statement& s) { exchange(s.opcode, "min", "max"); }},
    {"swap-and", "swap and with or", false,
     [](const Statement& s) {
       return is_binary(s, {"and", "or"});
     },
     [](Statement& s) { exchange(s.opcode, "and", "or"); }, "&|%"},
    {"swap-divide", "swap / and %", false, is_division, [](Statement& s) { exchange(s.opcode, "div", "rem"); }},
    {"swap-shift", "shift left instead of right", false, [](const Statement& s) { return is_binary(s, {"shr"}); },
     shift_left, ">/"},
    {"multiply-to-add", "turn * into +", false, is_product, multiply_to_add, "*/"},
    {"drop-addend", "turn a * b + c into a * b", false, has_addend, drop_addend},
}};

}  // namespace

std::span<const Change> all_changes() { return kChanges; }

const Change* change_of(std::string_view mutant_id) {
  const auto* found = std::ranges::find(kChanges, mutant_id.substr(mutant_id.rfind(':') + 1), &Change::name);
  return found == kChanges.end() ? nullptr : found;
}

}  // namespace simtcheck::sim
