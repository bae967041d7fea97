// The root of the host layer: all that one process knows of its devices. It is used under a CallLock.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "sim/host/context.h"
#include "sim/host/handles.h"
#include "sim/host/hints.h"
#include "sim/host/host_pointer.h"
#include "sim/host/modules.h"
#include "sim/host/page_traps.h"
#include "sim/host/run.h"
#include "sim/host/tensor_memory.h"
#include "sim/host/virtual_memory.h"
#include "sim/host/waiting.h"

namespace simtcheck::sim::host {

class Caller;
struct Capture;

// What only the owner of the process's one global can provide.
struct Hooks {
  // The calling thread's own state. The thread that runs the device in the background needs one too.
  Caller& (*this_thread)();
  // The simulator has been made, so from now on there is work to finish at exit.
  void (*on_first_start)();
  // Clears the calling thread's last error.
  void (*forget_error)();
};

// What the host knows of an allocation beyond what the simulator does.
struct AllocationNote {
  Context* context = nullptr;
  uint64_t size = 0;
  unsigned host_flags = 0;  // As the program gave them.
  Handle pool = Handle::none;
  bool belongs_to_graph = false;
  uint32_t granted = 0;    // A bit for each other device that a graph's memory was asked for with.
  bool is_live = false;    // A graph's memory, from a launch of its node until a free.
  bool is_backed = false;  // The same, until a trim after that.
  MemoryType type = MemoryType::device;
  HostSite site = HostSite::none;
  std::shared_ptr<HostPointer> registered;
};

// A texture or surface object, and what the program described it with.
struct ImageNote {
  bool is_surface = false;
  std::vector<std::byte> resource;
  std::vector<std::byte> sampling;
};

class Process {
 public:
  explicit Process(const Hooks& hooks);

  System& system() { return run.system(); }

  int device_count() { return static_cast<int>(run.options().device.devices); }
  bool has_device(int ordinal) { return ordinal == 0 || (ordinal > 0 && ordinal < device_count()); }
  Device& device(int ordinal);

  Context& create_context(Device& device);
  void destroy(Context& context);
  std::vector<Context*> active_contexts();
  bool is_alone(const Context& context);

  // Starts a fresh run under the control interface. Throws std::invalid_argument for bad options.
  void begin(const Options& options);
  // Waits for all the work that is queued, on every device.
  void drain() { waiting.wait_for(system().clock()); }
  // Runs that work without ordering the host after it, so that no race is hidden. A fault is no error of this call's.
  void catch_up();
  // Finishes the queued work, and goes on with all that the program has under another seed, on healthy devices.
  void reschedule(uint64_t seed, Run::Audience audience);
  // Begins each call. If it is the first of another test, and the one before left a fault, the devices recover.
  void notice_next_test();
  // Finishes the queued work, and destroys all else but the loaded code.
  void reset(Device& device);
  // The same for its primary context only, and all else goes on.
  void reset_alone(Device& device);
  // Runs the work that is still queued at exit.
  void finish_work() { run.finish_work(host_shares_memory()); }

  // What would be findings if the program ended now.
  std::vector<Finding> loose_ends();
  void report_loose_ends();

  // True if the host and a kernel could talk with no call.
  bool host_shares_memory() const { return has_mapped_memory || registry.has_managed_variables(); }

  Run run;
  Waiting waiting;
  Registry registry;
  Handles handles;
  PageTraps traps{*this};
  ManagedHints hints;
  VirtualMemory virtual_memory{*this};
  TensorMemory tensors{*this};
  bool is_initialised = false;  // By cuInit, or by any call of the runtime.

  // These reach across contexts: addresses are unified, and a capture forbids calls in any.
  std::map<uint64_t, AllocationNote> allocations;
  std::map<uint64_t, Context*> lent_variables;  // Those whose address the program has asked for.
  bool has_mapped_memory = false;
  std::map<uint64_t, ImageNote> images;
  std::vector<std::shared_ptr<Capture>> captures;  // Under way.

 private:
  void clear_devices();
  void empty(Context& context);

  std::deque<Device> devices_;  // Made on first use.
  std::deque<Context> created_;
  void (*const forget_error_)();
  const TestFunctions::Test* last_test_ = nullptr;
};

}  // namespace simtcheck::sim::host
