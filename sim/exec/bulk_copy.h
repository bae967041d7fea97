// What the bulk copies share, with a tensor map or without.
#pragma once

#include <optional>
#include <vector>

#include "sim/exec/request.h"

namespace simtcheck::sim {

struct Bytes {
  Storage* storage = nullptr;
  uint64_t offset = 0;

  std::byte* data() const { return storage->data + offset; }
  Bytes operator+(uint64_t more) const { return {storage, offset + more}; }
};

constexpr uint32_t kChunk = 16;  // Bulk copies, swizzles and wgmma all work in these.

// Where a byte of shared memory lies under a swizzle of `span` bytes. A span of kChunk means none.
constexpr uint64_t swizzled(uint64_t address, uint32_t span, uint32_t first_row = 0) {
  return address ^ (address / 128 - first_row) % (span / kChunk) * kChunk;
}

// Calls `visit(offset, size)` for each unbroken run of chunks.
template <class Visit>
void each_run(std::vector<uint64_t>& chunks, Visit visit) {
  std::ranges::sort(chunks);
  for (size_t first = 0, end = 1; first < chunks.size(); first = end++) {
    while (end < chunks.size() && chunks[end] - chunks[end - 1] <= kChunk) ++end;
    visit(chunks[first], chunks[end - 1] + kChunk - chunks[first]);
  }
}

// One lane's copy. All addresses are generic.
class BulkCopy {
 public:
  static constexpr uint32_t kAsAddressed = ~0U;  // In place of a rank.

  // With no `mbarrier`, it belongs to the thread's bulk group.
  BulkCopy(Context& context, const Step& step, int lane, uint64_t mbarrier)
      : context_(context), step_(step), lane_(lane), mbarrier_(mbarrier) {}

  std::vector<uint32_t> destinations(std::optional<uint32_t> multicast_mask) const;
  // How many of these bytes lie in one of the program's mappings, or in none.
  uint64_t unbroken(uint64_t address, uint64_t size) const;

  // These check the bytes and announce them.
  Bytes read(const Site& site, ptx::Space space, uint64_t address, uint64_t size) const;
  Bytes write(ptx::Space space, uint64_t address, uint64_t size, uint32_t rank = kAsAddressed) const;

  void move(Bytes to, Bytes from, uint64_t size, isa::AtomicUpdate reduce = nullptr, uint32_t element = 1) const;
  void signal(uint32_t bytes, uint32_t rank) const;

 private:
  uint64_t in_rank(uint64_t address, uint32_t rank) const;
  Bytes reach(const Site& site, ptx::Space space, uint64_t address, uint64_t size, Signalled signals) const;

  Context& context_;
  const Step& step_;
  int lane_;
  uint64_t mbarrier_;
};

}  // namespace simtcheck::sim
