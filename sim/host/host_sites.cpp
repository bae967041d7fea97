#include "sim/host/host_sites.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sim/base/names.h"
#include "sim/ptx/syntax.h"

namespace simtcheck::sim::host {
namespace {

bool starts_with_any(std::string_view name, std::initializer_list<const char*> prefixes) {
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

// nvcc's launch stubs, the toolkit's inline wrappers and our own headers stand between the user's line and us.
bool is_glue(const SourceLine& frame, const std::string& name) {
  if (frame.function.find("__device_stub_") != std::string::npos) return true;
  if (!frame.file.empty()) {
    constexpr std::array kEnds{".stub.c", "/simtcheck/pool.h", "/simtcheck/buffer.h", "/simtcheck/detail/allocation.h"};
    return ptx::is_toolkit_header(frame.file) || frame.file.find("/bits/") != std::string::npos ||
           std::ranges::any_of(kEnds, [&](const char* end) { return frame.file.ends_with(end); });
  }
  const bool is_wrapper = name.starts_with("cuda") && name != frame.function && std::isupper(name[4]);
  return is_wrapper || is_library_name(name) ||
         starts_with_any(name,
                         {"simtcheck::mark_", "simtcheck::detail::mark_pool", "simtcheck::detail::Allocation",
                          "simtcheck::Buffer<", "simtcheck::Input<", "simtcheck::Output<", "simtcheck::Scratch<"});
}

// What calls a test or a property, or main, is the same every time.
bool ends_the_stack(const std::string& name) {
  return name == "_start" || name.ends_with("run_case") || name.ends_with("::run_body") ||
         starts_with_any(name, {"testing::", "Catch::", "simtcheck::fuzz::"});
}

}  // namespace

// A stub's mangling may differ from its kernel's, and debug information may give no more than its identifier.
bool HostSites::is_kernel_name(const std::string& name) {
  for (const std::string_view kernel : std::exchange(unnamed_kernels_, {}))
    kernel_names_.insert({demangle(kernel), identifier(kernel)});
  return kernel_names_.contains(name.starts_with("_Z") ? demangle(name) : name.substr(0, name.find('<')));
}

SourceLine HostSites::users_frames(const ReturnAddresses& stack) {
  debug_info_.refresh();
  SourceLine own;
  for (const uintptr_t return_address : stack) {
    for (const SourceLine& frame : debug_info_.frames_at(return_address - 1)) {
      const std::string name = short_name(frame.function);
      const bool is_first = own.stack.empty();
      if (!is_first && ends_the_stack(name)) return own;
      const bool is_users = !is_glue(frame, name) && !is_kernel_name(frame.function);
      if (is_first && is_users) own = frame;
      const bool is_known = !frame.file.empty() || !name.empty();
      if (is_first ? is_users : is_known)
        own.stack.push_back({frame.file, frame.line, frame.function, !is_users, is_first});
      if (name == "main" || TestFunctions::is_body(frame.function)) return own;
    }
  }
  return own;
}

HostSite HostSites::capture() {
  const auto next = static_cast<HostSite>(entries_.size() + 1);
  if (std::optional<SourceLine> line = python.calling_line()) {
    const auto [site, is_new] = python_sites_.try_emplace({line->file, line->line}, next);
    if (is_new) entries_.push_back({nullptr, std::move(line)});
    return site->second;
  }
  const auto [site, is_new] = sites_.try_emplace(this_threads_stack(), next);
  if (is_new) entries_.push_back({&site->first});
  return site->second;
}

SourceLine HostSites::resolve(HostSite site) {
  if (site == HostSite::none) return {};
  Entry& entry = entries_.at(static_cast<size_t>(site) - 1);
  if (!entry.source) entry.source = users_frames(*entry.stack);
  return *entry.source;
}

TestFunctions& HostSites::tests() { return tests_ ? *tests_ : tests_.emplace(debug_info_); }

std::string HostSites::test_of(HostSite site) {
  const ReturnAddresses* stack = site != HostSite::none ? entries_.at(static_cast<size_t>(site) - 1).stack : nullptr;
  return stack != nullptr ? tests().name_of(tests().find(*stack)) : "";
}

}  // namespace simtcheck::sim::host
