#include "sim/host/host_sites.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <gnu/libc-version.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "sim/base/names.h"
#include "sim/ptx/syntax.h"

namespace simtcheck::sim::host {
namespace {

constexpr size_t kMaxFrames = 32;  // Thrust puts about 20 between an unoptimised caller and its launch.

using Frames = std::vector<SourceLine>;  // Innermost first.

std::string function_name(Dwarf_Die* die) {
  Dwarf_Attribute attribute;
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_name})
    if (const char* text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute))) return text;
  return {};
}

std::string path_in(Dwarf_Die* unit, const char* file) {
  if (!file) return {};
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  return (std::filesystem::path(folder ? folder : "") / file).lexically_normal();
}

SourceLine inlined_call(Dwarf_Die* unit, Dwarf_Die* inlined) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(unit, &files, nullptr) != 0)
    return {};
  return {path_in(unit, dwarf_filesrc(files, file, nullptr, nullptr)), static_cast<uint32_t>(line)};
}

// The inlined calls that hold `address`, outermost first. libdw's own search misses the code of lambdas and local
// classes, which sits inside functions that do not hold its address.
bool find_inlined(Dwarf_Die* parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die die;
  for (int end = dwarf_child(parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
    const bool holds = dwarf_haspc(&die, address) > 0;
    if (holds && dwarf_tag(&die) == DW_TAG_inlined_subroutine) calls.push_back(die);
    if (find_inlined(&die, address, calls) || holds) return true;
  }
  return false;
}

Frames frames_at(Dwfl_Module* module, Dwarf_Addr address) {
  Frames frames(1);
  Dwarf_Addr bias = 0;
  if (Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias)) {
    int line = 0;
    const char* file = dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line, nullptr, nullptr, nullptr);
    frames[0] = {path_in(unit, file), static_cast<uint32_t>(line)};
    std::vector<Dwarf_Die> calls;
    find_inlined(unit, address - bias, calls);
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
      frames.back().function = function_name(&*call);
      frames.push_back(inlined_call(unit, &*call));
    }
  }
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  const std::string_view whole = name && offset < symbol.st_size ? name : "";
  frames.back().function = whole.substr(0, whole.find_first_of(".@"));  // Less ".cold" and the like.
  return frames;
}

// nvcc's launch stubs and the toolkit's inline wrappers stand between the user's line and us.
bool is_glue(const SourceLine& frame) {
  if (frame.function.find("__device_stub_") != std::string::npos) return true;
  if (!frame.file.empty())
    return ptx::is_toolkit_header(frame.file) || frame.file.ends_with(".stub.c") ||
           frame.file.find("/bits/") != std::string::npos || frame.file.ends_with("/simtcheck/pool.h");
  const std::string name = short_name(frame.function);
  const bool is_wrapper = name.starts_with("cuda") && name != frame.function && std::isupper(name[4]);
  return is_wrapper ||
         std::ranges::any_of(std::array{"__cuda", "cuda::", "cub::", "thrust::", "std::", "simtcheck::mark_",
                                        "simtcheck::detail::mark_pool"},
                             [&](const char* prefix) { return name.starts_with(prefix); });
}

// Only debug information inside each binary is read: libdw's usual search may go to the network.
constexpr Dwfl_Callbacks kCallbacks{.find_elf = dwfl_linux_proc_find_elf, .find_debuginfo = [](auto...) { return -1; }};

}  // namespace

// A stub's mangling may differ from its kernel's, and debug information may give no more than its identifier.
bool HostSites::is_kernel_name(const std::string& name) {
  for (const std::string_view kernel : std::exchange(unnamed_kernels_, {}))
    kernel_names_.insert({demangle(kernel), identifier(kernel)});
  return kernel_names_.contains(name.starts_with("_Z") ? demangle(name) : name.substr(0, name.find('<')));
}

SourceLine HostSites::first_user_frame(const Stack& stack) {
  if (!loaded_files_) loaded_files_.reset(dwfl_begin(&kCallbacks), dwfl_end);
  Dwfl* const process = loaded_files_.get();
  dwfl_report_begin(process);  // Libraries come and go. Those that stay keep what was read of them.
  dwfl_linux_proc_report(process, getpid());
  dwfl_report_end(process, nullptr, nullptr);

  const Dwfl_Module* simulator = dwfl_addrmodule(process, reinterpret_cast<Dwarf_Addr>(&is_glue));
  const Dwfl_Module* c_library = dwfl_addrmodule(process, reinterpret_cast<Dwarf_Addr>(gnu_get_libc_version()));
  for (const uintptr_t return_address : stack) {
    const Dwarf_Addr call = return_address - 1;
    Dwfl_Module* module = dwfl_addrmodule(process, call);
    if (!module || module == simulator || module == c_library) continue;
    for (const SourceLine& frame : frames_at(module, call))
      if (!is_glue(frame) && !is_kernel_name(frame.function)) return frame;
  }
  return {};
}

HostSite HostSites::capture() {
  const auto next = static_cast<HostSite>(entries_.size() + 1);
  if (std::optional<SourceLine> line = python.calling_line()) {
    const auto [site, is_new] = python_sites_.try_emplace({line->file, line->line}, next);
    if (is_new) entries_.push_back({nullptr, std::move(line)});
    return site->second;
  }
  // Sanitizers intercept backtrace(), and would add a frame of their own.
  const auto visit = [](_Unwind_Context* frame, void* into) {
    Stack& frames = *static_cast<Stack*>(into);
    int is_fault = 0;  // Then it is the instruction itself, and no return address.
    const uintptr_t address = _Unwind_GetIPInfo(frame, &is_fault);
    frames.push_back(address + is_fault);
    return frames.size() < kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  Stack stack;
  stack.reserve(kMaxFrames);
  _Unwind_Backtrace(visit, &stack);
  const auto [site, is_new] = sites_.try_emplace(std::move(stack), next);
  if (is_new) entries_.push_back({&site->first});
  return site->second;
}

SourceLine HostSites::resolve(HostSite site) {
  if (site == HostSite::none) return {};
  Entry& entry = entries_.at(static_cast<size_t>(site) - 1);
  if (!entry.source) entry.source = first_user_frame(*entry.stack);
  return *entry.source;
}

}  // namespace simtcheck::sim::host
