// What the simulator has to say about a program. Findings are plain data, the same for the same seed.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace simtcheck::sim {

enum class Kind : uint8_t {
  race,
  out_of_bounds,
  misaligned,
  uninitialized,
  use_after_free,
  barrier,
  warp_sync,
  hang,
  api,
  leak
};

// The host call stack of a runtime call. The runtime hands these out and turns them into source lines.
enum class HostSite : uint32_t { none };

struct StackFrame {
  std::string file;
  uint32_t line = 0;
  std::string function;
  bool in_library = false;
  bool is_own_line = false;  // It is the SourceLine that has this stack.
  bool is_guess = false;     // One of several lines that call the frame before it. The stack ends with these.
};

struct SourceLine {
  std::string file;  // The innermost inlined frame outside the toolkit's headers. Empty without line information.
  uint32_t line = 0;
  std::string function;  // Mangled, as in the PTX.
  uint32_t ptx_line = 0;
  std::string ptx_text;
  std::vector<std::string_view> library_files;  // The toolkit's headers that were inlined into that line.
  // All the calls that lead here, innermost first. They are worked out only for a report.
  std::vector<StackFrame> stack;
  std::function<std::vector<StackFrame>()> find_stack;
};

// One party to a finding.
struct Location {
  std::string action;  // "write", "atomic read", "waits at barrier 1", "cudaFreeAsync"
  std::string actor;   // "block (2,0,0) thread (0,0,0)", "the host"
  SourceLine source;
  std::string kernel;              // Mangled. Empty for a copy, a free or another host call.
  HostSite host = HostSite::none;  // Where the kernel was launched, or the host call itself.
  SourceLine host_source;          // `host` resolved. For a host call, `source` is the same line.
  std::string value;               // "writes 7"
};

struct Finding {
  Kind kind = Kind::race;
  bool note = false;     // A formal fault that does no harm as things stand. It fails a run only under --strict.
  std::string summary;   // "unordered write and read of 4 bytes of global memory"
  std::string variable;  // The mangled name of the variable concerned, if it is one.
  std::string memory;    // "8 bytes into an allocation of 64 bytes"
  HostSite allocated = HostSite::none;
  SourceLine allocated_source;  // `allocated` resolved.
  std::vector<Location> locations;
  std::vector<Location> related;  // They help to explain it, but no suppression matches them.
  std::string advice;             // What is missing, and how to mend it.
  std::string test;               // The test of GoogleTest or Catch2 that was running.
  std::string cause;              // Findings with the same text here have one cause, and are told as one.
  bool told_to_test = false;
  // These only narrow the suppressions for libraries.
  bool in_shared_memory = false;
  bool across_streams = false;
  bool is_unfenced_copy = false;  // A cp.async has been waited for, and only a proxy fence is missing.
};

}  // namespace simtcheck::sim
