// Stream-ordered allocation.
#pragma once

#include <array>

#include "sim/host/streams.h"

namespace simtcheck::sim::host {

// A pool only counts. Memory is never reused, so that a use after its free is always seen.
class Pool final : public Resource {
 public:
  enum class Attribute : uint8_t {
    reuses_after_events = 1,
    reuses_when_done,
    reuses_with_new_order,
    release_threshold,
    reserved,
    most_reserved,
    used,
    most_used,
  };

  // A `max_size` of 0 sets no limit.
  explicit Pool(Context& context, MemoryType type = MemoryType::device, uint64_t max_size = 0)
      : Resource(context), type_(type), max_size_(max_size) {}

  // Gives 0 for no bytes. Under capture the memory is the graph's, and not the pool's.
  uint64_t allocate(const Caller& caller, uint64_t size, Stream& on);
  void take_back(uint64_t size) { at(Attribute::used) -= size; }
  void trim_to(uint64_t bytes);

  uint64_t get(Attribute attribute) { return at(attribute); }
  // Fails for a count, unless it puts a high mark back to 0.
  void set(Attribute attribute, uint64_t value);

  uint32_t granted = 0;  // A bit for each other device that may use its memory.

 private:
  uint64_t& at(Attribute attribute) { return attributes_[static_cast<size_t>(attribute)]; }

  const MemoryType type_;
  const uint64_t max_size_;
  std::array<uint64_t, 9> attributes_{0, 1, 1, 1};
};

Pool& default_pool(Device& device);
Pool& current_pool(Device& device);
// Fails for a default pool.
void destroy(const Pool& pool);

}  // namespace simtcheck::sim::host
