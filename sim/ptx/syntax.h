// PTX as written, with no meaning attached. Every string_view points into Module::text or a `names` list.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/finding.h"

namespace simtcheck::sim::ptx {

enum class Type : uint8_t {
  pred,
  b8,
  b16,
  b32,
  b64,
  b128,
  u8,
  u16,
  u32,
  u64,
  s8,
  s16,
  s32,
  s64,
  f16,
  f16x2,
  bf16,
  bf16x2,
  tf32,
  f32,
  f64,
  u16x2,
  s16x2,
  e4m3x2,
  e5m2x2,
};

std::optional<Type> type_named(std::string_view name);  // Without the dot.
std::string_view name_of(Type type);
uint32_t size_of(Type type);  // In bytes; 0 for pred.
constexpr bool is_signed(Type type) { return type >= Type::s8 && type <= Type::s64; }

enum class Space : uint8_t { generic, reg, param, local, shared, global, constant };

// An operand. Constant expressions are folded.
struct Term {
  enum class Form : uint8_t {
    name,     // `name`, `!name` or `name+value`: a register, special register, variable, function or label.
    integer,  // `value`
    f32,      // 0fXXXXXXXX: `value` holds the bits.
    f64,      // 0dXXXXXXXXXXXXXXXX or a decimal: `value` holds the bits.
    address,  // `[name+value]`; `name` is empty in `[value]`.
    vector,   // `{parts...}`. A .v2 or .v4 register becomes this too: `v` is `{v.x, v.y}`.
    list,     // `(parts...)`. Also what has no form of its own, such as a texture's `[parts...]`.
    pair,     // `parts[0]|parts[1]`
    sink,     // `_`
  };
  Form form = Form::integer;
  std::string_view name;
  uint64_t value = 0;
  bool negated = false;       // `!p`, or `-r` in a video instruction.
  std::string_view selector;  // "b0" in the video operand `r.b0`.
  std::vector<Term> parts;
};

// The position that a `.loc` gives, and the call that it was inlined into.
struct Origin {
  uint32_t file = 0;
  uint32_t line = 0;
  std::string_view function_label;
  int32_t inlined_at = -1;  // Index in Body::origins.
  int32_t user_frame = -1;  // Likewise: this frame or the nearest caller that is outside the toolkit's headers.
};

struct Statement {
  std::string_view opcode;                  // "ld"
  std::vector<std::string_view> modifiers;  // {"global", "L1::evict_last", "v2", "u32"}, in order.
  std::optional<Term> guard;
  std::vector<Term> operands;
  std::string_view text;
  uint32_t ptx_line = 0;
  int32_t origin = -1;  // Index in Body::origins.

  bool has(std::string_view modifier) const { return std::ranges::find(modifiers, modifier) != modifiers.end(); }
};

// A variable's or a function's address inside an initialiser.
struct Relocation {
  uint64_t offset = 0;
  uint32_t size = 8;
  uint32_t shift = 0;  // In bits: `0xFF00(x)` keeps one byte of the address, from bit 8.
  std::string_view symbol;
  int64_t addend = 0;
  bool generic = false;
};

enum class Linkage : uint8_t { internal, visible, weak, external };

struct Variable {
  std::string_view name;
  Space space = Space::global;
  Type type = Type::b8;
  Linkage linkage = Linkage::internal;
  uint64_t size = 0;  // In bytes; 0 for `name[]`.
  uint32_t alignment = 1;
  bool managed = false;
  std::vector<std::byte> initial;  // May be shorter than `size`; the rest is zero.
  std::vector<Relocation> relocations;
};

// `name`, or with `count` above zero the registers `name0` to `name{count-1}`.
struct RegisterDeclaration {
  std::string_view name;
  Type type = Type::b32;
  uint32_t count = 0;
};

// A function's statements with its scopes flattened: a name declared in an inner `{}` is made unique, as `name{7}`,
// here and in every use. Vector registers are declared field by field, as `v.x`; so are parameters of that kind.
struct Body {
  std::vector<RegisterDeclaration> registers;
  std::vector<Variable> variables;  // .local, .shared and .param, and any .global or .const.
  std::vector<Statement> statements;
  std::map<std::string_view, uint32_t> labels;  // To the index of the next statement.
  std::map<std::string_view, std::vector<std::string_view>> branch_targets;
  std::vector<Origin> origins;
  std::deque<std::string> names;  // Backs the names that are not in the text.
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  Linkage linkage = Linkage::internal;
  std::vector<Variable> results;  // In Space::param or Space::reg.
  std::vector<Variable> parameters;
  std::optional<std::array<uint32_t, 3>> max_threads;       // .maxntid
  std::optional<std::array<uint32_t, 3>> required_threads;  // .reqntid
  uint32_t min_blocks = 0;                                  // .minnctapersm
  uint32_t max_registers = 0;                               // .maxnreg
  std::optional<std::array<uint32_t, 3>> required_cluster;  // .reqnctapercluster
  uint32_t max_cluster_blocks = 0;                          // .maxclusterrank
  bool needs_cluster = false;                               // .explicitcluster
  bool blocks_are_clusters = false;                         // The launch's grid counts clusters.
  std::string_view body;                                    // Unparsed, braces included. Empty in a declaration.
  uint32_t body_line = 0;
};

struct Module {
  std::string text;
  uint32_t version = 0;  // 90 for 9.0
  uint32_t target = 0;   // 90 for sm_90 and sm_90a
  std::vector<Variable> variables;
  std::vector<Function> functions;  // One for each name: a definition replaces its declaration. An .alias is a copy.
  std::map<uint32_t, std::string> files;
  std::set<uint32_t> toolkit_files;
  std::map<std::string_view, std::string_view> debug_strings;  // Unparsed, by Origin::function_label.
  std::deque<std::string> names;                               // Backs the names that are not in the text.
};

// Reads the top level and skips over function bodies. Both throw Refused, naming the PTX line.
std::unique_ptr<Module> parse_module(std::string text);
Body parse_body(const Module& module, const Function& function);

// True for a header of the CUDA toolkit, of CCCL or of the C++ library, wherever it is installed.
bool is_toolkit_header(std::string_view path);

// The user's line for a statement: the innermost inlined frame outside the toolkit's headers, or failing that the
// innermost of all.
SourceLine source_line(const Module& module, const Function& function, const Body& body, const Statement& statement);
// An origin and the calls that it was inlined into, innermost first.
std::vector<StackFrame> inlined_frames(const Module& module, const Function& function, const Body& body,
                                       int32_t origin);

}  // namespace simtcheck::sim::ptx
