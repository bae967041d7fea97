#include "sim/host/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>

#include <filesystem>

namespace simtcheck::sim::host {
namespace {

constexpr size_t kMaxFrames = 64;  // Thrust and Kokkos put about 20 between an unoptimised caller and its launch.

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

Frames read_frames(Dwfl_Module* module, Dwarf_Addr address) {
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

// Only debug information inside each binary is read: libdw's usual search may go to the network.
constexpr Dwfl_Callbacks kCallbacks{.find_elf = dwfl_linux_proc_find_elf, .find_debuginfo = [](auto...) { return -1; }};

}  // namespace

// Sanitizers intercept backtrace(), and would add a frame of their own.
ReturnAddresses this_threads_stack() {
  const auto visit = [](_Unwind_Context* frame, void* into) {
    ReturnAddresses& frames = *static_cast<ReturnAddresses*>(into);
    int is_fault = 0;  // Then it is the instruction itself, and no return address.
    const uintptr_t address = _Unwind_GetIPInfo(frame, &is_fault);
    frames.push_back(address + is_fault);
    return frames.size() < kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  ReturnAddresses stack;
  stack.reserve(kMaxFrames);
  _Unwind_Backtrace(visit, &stack);
  return stack;
}

void DebugInfo::refresh() {
  if (!files_) files_.reset(dwfl_begin(&kCallbacks), dwfl_end);
  dwfl_report_begin(files_.get());
  dwfl_linux_proc_report(files_.get(), getpid());
  dwfl_report_end(files_.get(), nullptr, nullptr);
}

const std::vector<SourceLine>& DebugInfo::frames_at(uintptr_t address) {
  const auto module_of = [&](const auto* code) {
    return dwfl_addrmodule(files_.get(), reinterpret_cast<Dwarf_Addr>(code));
  };
  Dwfl_Module* module = dwfl_addrmodule(files_.get(), address);
  const auto [entry, is_new] = frames_.try_emplace({module, address});
  if (is_new && module && module != module_of(&kCallbacks) && module != module_of(gnu_get_libc_version()))
    entry->second = read_frames(module, address);
  return entry->second;
}

void DebugInfo::for_each_function(const std::function<void(std::string_view, uintptr_t, uint64_t)>& visit) {
  Dwfl_Module* program = dwfl_addrmodule(files_.get(), getauxval(AT_ENTRY));
  for (int index = 1, count = dwfl_module_getsymtab(program); index < count; ++index) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(program, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size != 0) visit(name, address, symbol.st_size);
  }
}

}  // namespace simtcheck::sim::host
