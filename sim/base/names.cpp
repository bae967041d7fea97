#include "sim/base/names.h"

#include <cxxabi.h>
#include <fnmatch.h>

#include <charconv>
#include <cstdlib>
#include <memory>
#include <vector>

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

std::string_view without_signature(std::string_view demangled) {
  const std::string_view bare = without_last_group(demangled, '(', ')');
  return bare.ends_with('>') ? after_last(bare, ' ') : bare;  // Only templates spell a return type.
}

// A name with "<...>" for each list of template arguments, and those arguments.
struct Template {
  std::string outline;
  std::vector<std::string_view> arguments;
};

Template take_apart(std::string_view name) {
  Template parts;
  int angles = 0;
  int others = 0;
  size_t start = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (angles == 0) parts.outline += c == '<' ? std::string_view("<...>") : name.substr(i, 1);
    if (angles != 0) others += (c == '(' || c == '{') - (c == ')' || c == '}');
    if (angles == 1 && others == 0 && (c == ',' || c == '>')) {
      parts.arguments.push_back(name.substr(start, i - start - (name[i - 1] == ' ' ? 1 : 0)));
      start = i + 2;
    }
    if (c == '<' && ++angles == 1) start = i + 1;
    if (c == '>' && angles != 0) --angles;
  }
  return parts;
}

bool is_programs_class(std::string_view name) {
  constexpr std::array kBuiltIn{"bool", "char", "double", "false",  "float", "int",      "long",  "short",
                                "true", "void", "dim3",   "signed", "uint",  "unsigned", "ulong", "uchar"};
  if (name.starts_with("(anonymous namespace)")) return !name.ends_with('*');
  const std::string_view word = name.substr(0, name.find_first_of(" 1234"));
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 && !name.ends_with('*') &&
         !is_library_name(name) && std::ranges::find(kBuiltIn, word) == kBuiltIn.end();
}

void find_programs_classes(const Template& outer, std::vector<std::string>& found, int depth) {
  constexpr int kDeepest = 32;
  for (const std::string_view argument : outer.arguments) {
    const Template inner = take_apart(argument);
    if (!is_programs_class(inner.outline)) {
      if (depth < kDeepest) find_programs_classes(inner, found, depth + 1);
    } else if (std::ranges::count(found, inner.outline) == 0) {
      found.push_back(inner.outline);
    }
  }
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

std::string short_name(std::string_view name) { return std::string(without_signature(demangle(name))); }

bool is_library_name(std::string_view name) {
  constexpr std::array kNamespaces{"cooperative_groups::",
                                   "cub::",
                                   "cuda::",
                                   "cute::",
                                   "cutlass::",
                                   "Kokkos::",
                                   "nvcuda::",
                                   "std::",
                                   "thrust::",
                                   "__"};
  return std::ranges::any_of(kNamespaces, [&](const char* prefix) { return name.starts_with(prefix); });
}

std::string kernel_name(std::string_view mangled) {
  constexpr size_t kLongest = 72;
  std::string name = short_name(mangled);
  for (size_t tag = 0; (tag = name.find("[abi:", tag)) != std::string::npos;)  // Numba's have lines of these.
    name.erase(tag, std::min(name.find(']', tag), name.size()) - tag + 1);
  const Template parts = take_apart(name);
  if (name.size() <= kLongest || parts.arguments.empty() || !parts.outline.ends_with("<...>")) return name;

  std::vector<std::string> classes;
  find_programs_classes(parts, classes, 0);
  std::ranges::stable_partition(classes,
                                [](const std::string& one) { return one.find("{lambda") != std::string::npos; });
  std::string base = parts.outline.substr(0, parts.outline.size() - std::string_view("<...>").size());
  // The namespaces between a library's name and its kernel's say nothing to its user.
  if (!classes.empty() && base.find("::") != std::string::npos && base.find('<') == std::string::npos)
    base.erase(base.find("::"), base.rfind("::") - base.find("::"));
  if (classes.empty())
    return base + '<' + take_apart(parts.arguments[0]).outline + (parts.arguments.size() > 1 ? ", ...>" : ">");
  return base + "<... " + classes[0] + (classes.size() > 1 ? ", " + classes[1] : "") + " ...>";
}

std::string identifier(std::string_view name) {
  return std::string(after_last(without_last_group(short_name(name), '<', '>'), ':'));
}

bool name_matches(const std::string& glob, std::string_view name) {
  const auto matches = [&](std::string_view text) { return fnmatch(glob.c_str(), std::string(text).c_str(), 0) == 0; };
  const std::string full = demangle(name);
  const std::string_view brief = without_signature(full);
  const std::string_view untemplated = without_last_group(brief, '<', '>');
  return matches(name) || matches(full) || matches(brief) || matches(untemplated) || matches(after_last(brief, ':')) ||
         matches(after_last(untemplated, ':'));
}

}  // namespace simtcheck::sim
