// Devices and their contexts. A context owns the streams, events, graphs and pools that were made in it.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>

#include "sim/base/stream_clock.h"
#include "sim/host/handles.h"

namespace simtcheck::sim::host {

class Process;
struct Context;
struct Device;

// An object that belongs to a context.
struct Resource : Object {
  explicit Resource(Context& context);
  Process& process() const;

  Context& context;
};

enum class Limit : uint8_t {
  stack_size,
  printf_buffer_size,
  heap_size,
  nested_sync_depth,
  nested_pending_launches,
  l2_fetch_granularity,
  persisting_l2_size,
  shared_memory_size,
  count,
};

// All that a context loses when it is reset or destroyed.
struct ContextState {
  std::map<Handle, std::unique_ptr<Resource>> owned;  // What the program must destroy.

  Handle legacy_stream = Handle::none;
  std::map<uint64_t, Handle> per_thread_streams;  // By Caller::id.
  Handle free_stream = Handle::none;              // Frees that belong to no stream of the program's.
  StreamClock blocking_work;       // All that was queued on streams that keep in step with the legacy one.
  StreamClock retired_work;        // That of the streams which have been destroyed.
  std::set<const Context*> peers;  // Those whose memory its kernels may use.
  bool is_active = false;
  bool serves_runtime = false;
  uint64_t code_key = 0;  // Set once it was reset alone, and so needs fresh copies of the program's code.

  std::array<uint64_t, static_cast<size_t>(Limit::count)> limits{1024, 8650752, 8388608, 0, 2048, 64, 0, 232448};
  // These two change nothing here, and are kept as the program gave them.
  unsigned flags = 0;
  int cache_preference = 0;
};

struct Context final : Object, ContextState {
  static constexpr Error kBadHandle = Error::invalid_context;

  Context(Process& process, Device& device);

  template <class T>
  T& adopt(std::unique_ptr<T> resource) {
    T& kept = *resource;
    is_active = true;
    owned[kept.handle()] = std::move(resource);
    return kept;
  }

  template <class T, class... Arguments>
  T& create(Arguments&&... arguments) {
    return adopt(std::make_unique<T>(*this, std::forward<Arguments>(arguments)...));
  }

  StreamClock clock() const;
  // Waits for all the work that is queued. `synchronize` is the program's own wish, which a capture forbids.
  void drain() const;
  void synchronize() const;

  void set_peer(const Context& peer, bool enabled);

  uint64_t limit(Limit limit) const;
  void set_limit(Limit limit, uint64_t value);

  Process& process;
  Device& device;
  bool is_destroyed = false;  // It may still be current on some thread.
};

struct Device {
  Device(Process& process, int ordinal) : ordinal(ordinal), primary(process, *this) {}
  // The primary context keeps its handle, and stays current where it was.
  void clear();

  uint32_t bit() const { return 1U << ordinal; }

  const int ordinal;
  Context primary;
  int retained = 0;
  Handle default_pool = Handle::none;
  Handle current_pool = Handle::none;
  uint64_t timed_events = 0;
  uint64_t graph_bytes = 0;
  std::array<uint64_t, 2> most_graph_bytes{};  // Used, and reserved.
};

inline Process& Resource::process() const { return context.process; }

// Fails for what the program does not own, such as a node's child graph.
void destroy(const Resource& resource);

}  // namespace simtcheck::sim::host
