#include "sim/memory/storage.h"

#include <algorithm>
#include <cstring>

#include "sim/memory/address_map.h"

namespace simtcheck::sim {

namespace {

// No byte of it is a likely flag, count or character.
constexpr uint32_t kUnwritten = 0xD7B5'C9A3;

bool is_unwritten(const std::byte* word) { return std::memcmp(word, &kUnwritten, sizeof kUnwritten) == 0; }

}  // namespace

void Storage::mark_unwritten() {
  constexpr uint64_t kLargest = 64 << 20;  // Marking makes every page resident.
  has_unwritten_marks = size <= kLargest;
  if (has_unwritten_marks) std::fill_n(reinterpret_cast<uint32_t*>(data), round_up(size, 4) / 4, kUnwritten);
}

bool Storage::shows_unwritten(uint64_t offset, const std::byte* word) const {
  // Among millions of random words one may match by chance, so there its neighbour must too.
  constexpr uint64_t kLargestByWords = 64 << 10;
  const uint64_t neighbour = offset / 4 * 4 ^ 4;
  return is_unwritten(word) && (size <= kLargestByWords || neighbour >= size || is_unwritten(data + neighbour));
}

void Storage::spoil(const Garbage& garbage, uint64_t key) {
  constexpr uint64_t kLargestAtOnce = 256 << 10;  // Takes in every shared variable.
  if (size <= kLargestAtOnce) return garbage.fill(data, size, key);
  garbage_ = &garbage;
  garbage_key_ = key;
  unspoilt_pages_ = round_up(size, kPageSize) / kPageSize;
  spoilt_.assign(unspoilt_pages_, false);
}

void Storage::spoil_pages(uint64_t offset, uint64_t length, bool overwrite) {
  buffer_.expect_dense(offset, length);
  for (uint64_t page = offset / kPageSize; page * kPageSize < offset + length; ++page) {
    if (spoilt_[page]) continue;
    spoilt_[page] = true;
    --unspoilt_pages_;
    const uint64_t begin = page * kPageSize;
    const uint64_t end = std::min(size, begin + kPageSize);
    if (overwrite && offset <= begin && end <= offset + length) continue;
    garbage_->fill(data + begin, end - begin, garbage_key_ + page);
  }
}

}  // namespace simtcheck::sim
