// Which bytes of a region have been written, and where the undefined values that were stored there came from.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

#include "sim/memory/buffer.h"

namespace simtcheck::sim {

// The history of an undefined value. `origin` and `stored_at` number entries in the checker's table, from 1.
struct Taint {
  uint32_t origin = 0;  // 0: memory that nothing has written or loaded yet.
  uint32_t stored_at = 0;
  uint64_t block : 53 = 0;  // The thread that loaded it.
  uint64_t thread : 10 = 0;
  uint64_t computed : 1 = 0;  // More than a copy.
};

struct ByteState {
  uint8_t undefined_bits = 0;
  Taint taint;
};

// Calls `visit(index, mask)` for the words that these bytes have in a map of one bit a byte.
template <class Visit>
void each_bitmap_word(uint64_t offset, uint64_t size, Visit visit) {
  while (size != 0) {
    const uint64_t count = std::min(size, 64 - offset % 64);
    visit(offset / 64, ~uint64_t{0} >> (64 - count) << offset % 64);
    offset += count;
    size -= count;
  }
}

class DefinedBytes {
 public:
  // Until this is called, every byte counts as defined for good.
  void track(uint64_t size);
  bool tracked() const { return size_ != 0; }
  bool all() const { return undefined_ == 0; }

  bool defined(uint64_t offset, uint64_t size) const {
    bool result = true;
    if (!all()) each_word(offset, size, [&](const uint64_t& word, uint64_t mask) { result &= (~word & mask) == 0; });
    return result;
  }

  void define(uint64_t offset, uint64_t size) {
    if (all()) return;
    each_word(offset, size, [&](uint64_t& word, uint64_t mask) {
      const uint64_t fresh = ~word & mask;
      if (fresh != 0)
        undefined_ -= fresh == mask ? 64 - std::countl_zero(mask) - std::countr_zero(mask) : std::popcount(fresh);
      word |= mask;
    });
  }

  // For 64 bytes at a time, from a multiple of 64: a bit for each that is defined.
  uint64_t word(uint64_t index) const { return all() ? ~uint64_t{0} : words()[index]; }
  void define_word(uint64_t index, uint64_t bits) {
    if (all() || (bits & ~words()[index]) == 0) return;
    undefined_ -= std::popcount(bits & ~words()[index]);
    words()[index] |= bits;
  }
  // Whether anything undefined was ever stored, tracked or not.
  bool took_undefined() const { return took_undefined_; }

  // As if nothing had written them.
  void forget(uint64_t offset, uint64_t size);
  // For a checker that starts afresh: what is undefined stays so, as if nothing had written it.
  void forget_taints() { pages_.clear(); }

  ByteState at(uint64_t offset) const;
  void set(uint64_t offset, const ByteState& state);
  void copy(uint64_t to, const DefinedBytes& source, uint64_t from, uint64_t size);
  std::optional<uint64_t> first_computed(uint64_t offset, uint64_t size) const;

 private:
  static constexpr uint64_t kPageSize = 512;

  // For the bytes that are not defined. No bits means never written.
  struct Page {
    std::array<uint8_t, kPageSize> undefined_bits{};
    std::array<Taint, kPageSize / 4> taints;
  };

  uint64_t* words() const { return reinterpret_cast<uint64_t*>(bitmap_.data()); }

  template <class Visit>
  void each_word(uint64_t offset, uint64_t size, Visit visit) const {
    each_bitmap_word(offset, size, [&, all = words()](uint64_t index, uint64_t mask) { visit(all[index], mask); });
  }

  // Calls `visit(page, first byte, end)` on each page that exists in the range.
  template <class Visit>
  void each_page(uint64_t offset, uint64_t size, Visit visit) const;
  void clear_bits(uint64_t offset, uint64_t size);

  uint64_t size_ = 0;
  uint64_t undefined_ = 0;
  bool took_undefined_ = false;
  Buffer bitmap_;  // One bit a byte, set once it is defined.
  std::unordered_map<uint64_t, std::unique_ptr<Page>> pages_;
};

}  // namespace simtcheck::sim
