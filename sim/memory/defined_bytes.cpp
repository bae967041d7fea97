#include "sim/memory/defined_bytes.h"

#include "sim/memory/address_map.h"

namespace simtcheck::sim {

void DefinedBytes::track(uint64_t size) {
  if (size == size_) {
    bitmap_.zero();
  } else {
    bitmap_ = Buffer(round_up(size, 64) / 8);
  }
  size_ = undefined_ = size;
  if (!pages_.empty()) pages_.clear();
  each_word(size, round_up(size, 4) - size, [](uint64_t& word, uint64_t mask) { word |= mask; });  // See Buffer.
}

template <class Visit>
void DefinedBytes::each_page(uint64_t offset, uint64_t size, Visit visit) const {
  if (pages_.empty()) return;
  for (const uint64_t end = offset + size; offset < end; offset = round_up(offset + 1, kPageSize)) {
    const auto page = pages_.find(offset / kPageSize);
    if (page != pages_.end()) visit(*page->second, offset, std::min(end, round_up(offset + 1, kPageSize)));
  }
}

void DefinedBytes::clear_bits(uint64_t offset, uint64_t size) {
  each_word(offset, size, [&](uint64_t& word, uint64_t mask) {
    if ((word & mask) == 0) return;  // Leaves untouched pages of the bitmap untouched.
    undefined_ += std::popcount(word & mask);
    word &= ~mask;
  });
}

void DefinedBytes::forget(uint64_t offset, uint64_t size) {
  took_undefined_ = true;
  if (!tracked()) return;
  clear_bits(offset, size);
  each_page(offset, size, [](Page& page, uint64_t first, uint64_t end) {
    std::fill_n(&page.undefined_bits[first % kPageSize], end - first, 0);
  });
}

ByteState DefinedBytes::at(uint64_t offset) const {
  if (defined(offset, 1)) return {};
  const auto page = pages_.find(offset / kPageSize);
  const uint8_t bits = page == pages_.end() ? 0 : page->second->undefined_bits[offset % kPageSize];
  if (bits == 0) return {.undefined_bits = 0xFF};
  return {bits, page->second->taints[offset % kPageSize / 4]};
}

void DefinedBytes::set(uint64_t offset, const ByteState& state) {
  if (state.undefined_bits == 0) return define(offset, 1);
  took_undefined_ = true;
  if (!tracked()) return;
  if (state.taint.origin == 0) return forget(offset, 1);
  clear_bits(offset, 1);
  std::unique_ptr<Page>& page = pages_[offset / kPageSize];
  if (!page) page = std::make_unique<Page>();
  page->undefined_bits[offset % kPageSize] = state.undefined_bits;
  page->taints[offset % kPageSize / 4] = state.taint;
}

void DefinedBytes::copy(uint64_t to, const DefinedBytes& source, uint64_t from, uint64_t size) {
  if (source.defined(from, size)) return define(to, size);
  took_undefined_ = true;
  if (!tracked()) return;
  constexpr uint64_t kStretch = 64;
  for (uint64_t done = 0; done < size; done += kStretch) {
    const uint64_t part = std::min(kStretch, size - done);
    uint64_t written = 0;
    source.each_word(from + done, part, [&](const uint64_t& word, uint64_t mask) { written |= word & mask; });
    if (written == 0 && source.pages_.empty()) {
      forget(to + done, part);
    } else if (source.defined(from + done, part)) {
      define(to + done, part);
    } else {
      for (uint64_t byte = done; byte < done + part; ++byte) set(to + byte, source.at(from + byte));
    }
  }
}

std::optional<uint64_t> DefinedBytes::first_computed(uint64_t offset, uint64_t size) const {
  std::optional<uint64_t> found;
  each_page(offset, size, [&](const Page& page, uint64_t first, uint64_t end) {
    for (uint64_t byte = first; byte < end && !found; ++byte) {
      const uint64_t in_page = byte % kPageSize;
      if (page.undefined_bits[in_page] != 0 && page.taints[in_page / 4].computed && !defined(byte, 1)) found = byte;
    }
  });
  return found;
}

}  // namespace simtcheck::sim
