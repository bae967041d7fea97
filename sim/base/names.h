// The spellings that users see and that files store.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "sim/base/finding.h"
#include "sim/base/options.h"

namespace simtcheck::sim {

// Each list is in the order of its enumeration.
constexpr std::array<std::string_view, 10> spellings(Kind) {
  return {"race",    "out-of-bounds", "misaligned", "uninitialized", "use-after-free",
          "barrier", "warp-sync",     "hang",       "api",           "leak"};
}
constexpr std::array<std::string_view, 8> spellings(Policy) {
  return {"by-seed", "serial", "round-robin", "random", "pct", "starve", "split-lanes", "directed"};
}
constexpr std::array<std::string_view, 3> spellings(LaunchOrder) { return {"forward", "reverse", "shuffled"}; }
constexpr std::array<std::string_view, 7> spellings(Choice::Type) {
  return {"switch", "stale-load", "split", "early-store", "late-load", "ordered-updates", "block-order"};
}

template <class Enum>
concept Spelled = requires(Enum value) {
  spellings(value);
};

template <Spelled Enum>
constexpr std::string_view name_of(Enum value) {
  return spellings(value).at(static_cast<size_t>(value));
}

template <Spelled Enum>
constexpr std::optional<Enum> named(std::string_view name) {
  const auto names = spellings(Enum{});
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

// "ns::sum<4>(int*)". A name that is not mangled comes back unchanged.
std::string demangle(std::string_view name);
// The same without the return type and the parameters: "ns::sum<4>".
std::string short_name(std::string_view name);
// The same without namespaces or template arguments: "sum".
std::string identifier(std::string_view name);
// The short name, or for a library's kernel with long template arguments, the program's own functor among them.
std::string kernel_name(std::string_view mangled);
// Of a demangled name. It decides only how reports are worded.
bool is_library_name(std::string_view name);

// True if the glob matches the mangled, demangled or short name, or the short one less its templates or namespaces.
bool name_matches(const std::string& glob, std::string_view name);

}  // namespace simtcheck::sim
