#include "sim/host/context.h"

#include "sim/host/allocations.h"
#include "sim/host/capture.h"
#include "sim/host/h100.h"
#include "sim/host/process.h"

namespace simtcheck::sim::host {
namespace {

size_t index_of(Limit limit) {
  require(limit != Limit::nested_sync_depth, Error::unsupported_limit);
  return static_cast<size_t>(limit);
}

}  // namespace

Resource::Resource(Context& context) : Object(context.process.handles), context(context) {}

Context::Context(Process& process, Device& device) : Object(process.handles), process(process), device(device) {}

StreamClock Context::clock() const {
  if (process.is_alone(*this)) return process.system().clock();
  StreamClock all = retired_work;
  for (const auto& [handle, resource] : owned)
    if (const auto* stream = dynamic_cast<const Stream*>(resource.get())) join(all, stream->clock());
  return all;
}

void Context::drain() const { process.waiting.wait_for(clock()); }

void Context::set_peer(const Context& peer, bool enabled) {
  require(&peer.device != &device || !enabled, Error::peer_access_unsupported);
  require(peers.contains(&peer) != enabled, enabled ? Error::peer_access_enabled : Error::peer_access_not_enabled);
  if (enabled) {
    peers.insert(&peer);
  } else {
    drain();
    peers.erase(&peer);
  }
  is_active = true;
  update_viewers(process);
}

void Context::synchronize() const {
  forbid_any_capture(*this);
  drain();
}

uint64_t Context::limit(Limit limit) const { return limits[index_of(limit)]; }

void Context::set_limit(Limit limit, uint64_t value) {
  constexpr uint64_t kLargestStack = 512 << 10;
  const size_t index = index_of(limit);
  require(limit != Limit::stack_size || value <= kLargestStack);
  require(value <= h100::kMemoryBytes, Error::out_of_memory);
  drain();
  limits[index] = value;
  if (limit == Limit::heap_size) process.system().set_heap_size(value);
  if (limit == Limit::stack_size) process.system().set_stack_size(value);
}

void Device::clear() {
  static_cast<ContextState&>(primary) = {};
  default_pool = current_pool = Handle::none;
  timed_events = graph_bytes = 0;
  most_graph_bytes = {};
}

void destroy(const Resource& resource) { require(resource.context.owned.erase(resource.handle()) == 1); }

}  // namespace simtcheck::sim::host
