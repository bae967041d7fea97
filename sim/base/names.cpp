#include "sim/base/names.h"

#include <cxxabi.h>
#include <fnmatch.h>

#include <charconv>
#include <cstdlib>
#include <memory>

namespace simtcheck::sim {
namespace {

// Drops the bracketed group that ends `text`, if one does.
std::string_view without_last_group(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    depth += (text[i] == close) - (text[i] == open);
    if (depth == 0) return text.substr(0, i);
  }
  return text;
}

// What follows the last `separator` that is outside all brackets.
std::string_view after_last(std::string_view text, char separator) {
  int depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    const char c = text[i];
    depth += (c == ')' || c == '>' || c == '}') - (c == '(' || c == '<' || c == '{');
    if (depth == 0 && c == separator) return text.substr(i + 1);
  }
  return text;
}

}  // namespace

std::string demangle(std::string_view name) {
  // With -rdc, nvcc puts this, a length and so many letters before the name of what is private to its file.
  constexpr std::string_view kPrivate = "__nv_static_";
  if (size_t length = 0; name.starts_with(kPrivate)) {
    const char* end = std::from_chars(name.data() + kPrivate.size(), name.data() + name.size(), length).ptr;
    const size_t start = end - name.data() + length + 2;
    if (length != 0 && start < name.size()) name.remove_prefix(start);
  }
  std::string text(name);
  if (!name.starts_with("_Z")) return text;  // A plain `i` would be read as the type int.
  const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr),
                                                     std::free);
  return plain ? plain.get() : text;
}

std::string short_name(std::string_view name) {
  const std::string full = demangle(name);
  const std::string_view bare = without_last_group(full, '(', ')');
  return std::string(bare.ends_with('>') ? after_last(bare, ' ') : bare);  // Only templates spell a return type.
}

std::string identifier(std::string_view name) {
  return std::string(after_last(without_last_group(short_name(name), '<', '>'), ':'));
}

bool name_matches(const std::string& glob, std::string_view name) {
  const auto matches = [&](std::string_view text) { return fnmatch(glob.c_str(), std::string(text).c_str(), 0) == 0; };
  const std::string brief = short_name(name);
  const std::string_view untemplated = without_last_group(brief, '<', '>');
  return matches(name) || matches(demangle(name)) || matches(brief) || matches(untemplated) ||
         matches(after_last(brief, ':')) || matches(identifier(name));
}

}  // namespace simtcheck::sim
