#include "sim/ptx/declaration.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "sim/ptx/constant.h"
#include "sim/ptx/limits.h"

namespace simtcheck::sim::ptx {
namespace {

struct SpaceName {
  std::string_view name;
  Space space;
};

constexpr std::array<SpaceName, 7> kSpaces{{{".reg", Space::reg},
                                            {".param", Space::param},
                                            {".local", Space::local},
                                            {".shared", Space::shared},
                                            {".global", Space::global},
                                            {".const", Space::constant},
                                            {".tex", Space::global}}};

const SpaceName* space_at(const Scanner& scanner) {
  const auto* found = std::ranges::find_if(kSpaces, [&](const SpaceName& each) { return scanner.at_word(each.name); });
  return found == kSpaces.end() ? nullptr : found;
}

bool is_opaque_type(std::string_view word) { return word == "texref" || word == "samplerref" || word == "surfref"; }

// `name+4` or `generic(name)+4`
Relocation read_address(Scanner& scanner) {
  Relocation relocation{.symbol = scanner.name()};
  if (relocation.symbol == "generic" && scanner.accept('(')) {
    relocation = {.symbol = scanner.name(), .generic = true};
    scanner.expect(')');
  }
  relocation.addend = static_cast<int64_t>(read_offset(scanner));
  return relocation;
}

uint64_t bits_for(Type type, Constant value) {
  const bool is_real = type == Type::f32 || type == Type::f64 || !value.is_integer();
  if (is_real && size_of(type) == 4 && value.kind != Constant::Kind::f32)
    return std::bit_cast<uint32_t>(static_cast<float>(value.real()));
  if (is_real && size_of(type) == 8 && value.kind != Constant::Kind::f64) return std::bit_cast<uint64_t>(value.real());
  return value.bits;
}

}  // namespace

Linkage DeclarationReader::read_linkage() {
  if (scanner_.accept_word(".visible")) return Linkage::visible;
  if (scanner_.accept_word(".extern")) return Linkage::external;
  if (scanner_.accept_word(".weak") || scanner_.accept_word(".common")) return Linkage::weak;
  return Linkage::internal;
}

bool DeclarationReader::at_state_space() const { return space_at(scanner_) != nullptr; }

std::vector<Declared> DeclarationReader::read_statement(Linkage linkage) {
  Declared common = read_qualifiers();
  common.variable.linkage = linkage;
  std::vector<Declared> all;
  do {
    Declared declared = common;
    read_name_and_shape(declared);
    if (scanner_.peek() != '<') {
      all.push_back(std::move(declared));
    } else if (declared.variable.space == Space::reg && declared.fields == 1) {
      scanner_.expect('<');
      declared.count = scanner_.small_integer();
      scanner_.expect('>');
      if (declared.count > 0) all.push_back(std::move(declared));
    } else {
      for (uint32_t i = 0, count = read_range(); i < count; ++i) {
        Variable& member = all.emplace_back(common).variable;
        member.name = names_.emplace_back(fmt::format("{}{}", declared.variable.name, i));
        member.size = declared.variable.size;
      }
    }
  } while (scanner_.accept(','));
  scanner_.expect(';');
  return all;
}

std::vector<Variable> DeclarationReader::read_parameters() {
  std::vector<Variable> parameters;
  scanner_.expect('(');
  if (scanner_.accept(')')) return parameters;
  do {
    Declared declared = read_qualifiers();
    Variable& variable = declared.variable;
    if (variable.space != Space::param && variable.space != Space::reg) scanner_.fail("a parameter is .param or .reg");
    read_name_and_shape(declared);
    if (variable.space == Space::param || declared.fields == 1) {
      parameters.push_back(std::move(variable));
      continue;
    }
    for (uint32_t field = 0; field < declared.fields; ++field) {
      parameters.push_back({.name = names_.emplace_back(fmt::format("{}{}", variable.name, kFields[field])),
                            .space = Space::reg,
                            .type = variable.type,
                            .size = size_of(variable.type)});
    }
  } while (scanner_.accept(','));
  scanner_.expect(')');
  return parameters;
}

uint32_t DeclarationReader::read_range() {
  scanner_.expect('<');
  const uint32_t count = scanner_.small_integer();
  expanded_names_ += count;
  if (expanded_names_ > kMaxExpandedNames)
    scanner_.fail(fmt::format("ranges of vectors, variables and labels make more than {} names", kMaxExpandedNames));
  scanner_.expect('>');
  return count;
}

Declared DeclarationReader::read_qualifiers() {
  const SpaceName* space = space_at(scanner_);
  if (space == nullptr) scanner_.fail_expected("a state space, such as .param");
  scanner_.dotted();
  Declared declared{.variable = {.space = space->space}};
  std::optional<Type> type;
  uint32_t alignment = 0;
  while (scanner_.peek() == '.') {
    const std::string_view word = scanner_.dotted();
    if (word == "align") {
      alignment = read_alignment();
    } else if (word == "v2" || word == "v4") {
      declared.fields = word[1] - '0';
    } else if (word == "attribute") {
      read_attributes(declared.variable);
    } else if (word == "ptr") {  // What follows is a promise about the memory pointed to.
      if (at_state_space()) scanner_.dotted();
      if (scanner_.accept_word(".align")) read_alignment();
    } else {
      type = is_opaque_type(word) ? Type::b64 : type_named(word);
      if (!type) scanner_.fail(fmt::format("'.{}' is not a type", word));
    }
  }
  if (!type) scanner_.fail_expected("a type");
  if (*type == Type::pred && space->space != Space::reg) scanner_.fail("only a register can be a .pred");
  declared.variable.type = *type;
  declared.variable.alignment = std::max({alignment, size_of(*type) * declared.fields, 1U});
  return declared;
}

void DeclarationReader::read_attributes(Variable& variable) {
  scanner_.expect('(');
  do {
    variable.managed |= scanner_.dotted() == "managed";
    if (scanner_.accept('(')) scanner_.skip_past(')');
  } while (scanner_.accept(','));
  scanner_.expect(')');
}

uint32_t DeclarationReader::read_alignment() {
  const uint64_t alignment = read_integer(scanner_);
  if (!std::has_single_bit(alignment) || alignment > kMaxAlignment)
    scanner_.fail(fmt::format("an alignment is a power of two, at most {}", kMaxAlignment));
  return static_cast<uint32_t>(alignment);
}

void DeclarationReader::read_name_and_shape(Declared& declared) {
  Variable& variable = declared.variable;
  variable.name = scanner_.name();
  std::vector<uint64_t> extents;  // 0 for `[]`
  while (scanner_.accept('[')) {
    extents.push_back(scanner_.peek() == ']' ? 0 : read_integer(scanner_));
    if (extents.size() > 1 && extents.back() == 0) scanner_.fail("only an array's first dimension may be left open");
    if (extents.size() > kMaxNesting) scanner_.fail(fmt::format("an array has more than {} dimensions", kMaxNesting));
    scanner_.expect(']');
  }
  if (!extents.empty() && variable.space == Space::reg) scanner_.fail("a register cannot be an array");
  if (declared.fields > 1) extents.push_back(declared.fields);

  if (scanner_.accept('=')) {
    if (variable.space != Space::global && variable.space != Space::constant)
      scanner_.fail("only .global and .const variables have initialisers");
    if (!extents.empty()) {
      extents[0] = std::max(extents[0], read_initialiser(variable, extents));
    } else if (scanner_.peek() == '{' && variable.type == Type::b64) {
      scanner_.skip_block();  // A texture's or a sampler's settings. The instructions that use them are refused.
    } else {
      read_element(variable);
    }
  }
  variable.size = bytes_in(variable.type, extents);
}

// Returns how many rows or elements the braces hold. The ISA pads a short row with zeros, but ptxas starts the next
// row straight after it, and that is what a GPU then holds.
uint64_t DeclarationReader::read_initialiser(Variable& variable, std::span<const uint64_t> extents) {
  uint64_t count = 0;
  scanner_.expect('{');
  if (scanner_.accept('}')) return 0;
  do {
    if (extents[0] != 0 && count == extents[0])
      scanner_.fail(fmt::format("the initialiser of {} is longer than the array", variable.name));
    if (extents.size() > 1) {
      read_initialiser(variable, extents.subspan(1));
    } else {
      read_element(variable);
    }
    ++count;
  } while (scanner_.accept(','));
  scanner_.expect('}');
  return count;
}

void DeclarationReader::read_element(Variable& variable) {
  const uint64_t offset = variable.initial.size();
  const uint32_t size = size_of(variable.type);
  variable.initial.resize(offset + size);

  std::optional<Relocation> address;
  Constant value;
  if (at_symbol(scanner_)) {
    address = read_address(scanner_);
  } else if (value = read_constant(scanner_); scanner_.accept('(')) {
    const int shift = std::countr_zero(value.bits);
    if (shift % 8 != 0 || shift == 64 || value.bits >> shift != 0xFF) scanner_.fail("a mask picks one whole byte");
    if (at_symbol(scanner_)) {
      address = read_address(scanner_);
      address->size = 1;
      address->shift = shift;
    } else {
      value.bits = (read_integer(scanner_) & value.bits) >> shift;
    }
    scanner_.expect(')');
  }

  if (address) {
    address->offset = offset;
    address->size = std::min(address->size, size);
    variable.relocations.push_back(*address);
  } else {
    const uint64_t bits = bits_for(variable.type, value);
    std::memcpy(&variable.initial[offset], &bits, std::min<size_t>(size, sizeof bits));
  }
}

uint64_t DeclarationReader::bytes_in(Type type, std::span<const uint64_t> extents) {
  uint64_t bytes = size_of(type);
  for (const uint64_t extent : extents) {
    if (__builtin_mul_overflow(bytes, extent, &bytes) || bytes > kMaxVariableBytes)
      scanner_.fail(fmt::format("a variable is larger than {} bytes", kMaxVariableBytes));
  }
  return bytes;
}

}  // namespace simtcheck::sim::ptx
