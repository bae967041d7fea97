#include "sim/memory/buffer.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <new>

#include "sim/base/refused.h"

namespace simtcheck::sim {
namespace {

constexpr uint64_t kLargestOnHeap = 512 << 10;
constexpr std::align_val_t kCacheLine{64};

}  // namespace

Buffer::Buffer(uint64_t size) : size_(size) {
  if (size > kLargestOnHeap) {
    map(0);
    return;
  }
  const uint64_t whole_words = (size + 3) / 4 * 4;  // An atomic on the last byte takes all of its word.
  bytes_ = {static_cast<std::byte*>(operator new(whole_words, kCacheLine)), Release{0}};
  std::memset(data(), 0, whole_words);
}

Buffer::Buffer(uint64_t size, uint64_t address) : size_(size) { map(address); }

void Buffer::map(uint64_t address) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address != 0 ? MAP_FIXED_NOREPLACE : 0);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* bytes = mmap(reinterpret_cast<void*>(address), size_, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (bytes == MAP_FAILED) throw Refused(fmt::format("cannot map {} bytes: {}", size_, std::strerror(errno)));
  bytes_ = {static_cast<std::byte*>(bytes), Release{size_}};
}

void Buffer::zero() {
  if (size_ > kLargestOnHeap) {
    madvise(data(), size_, MADV_DONTNEED);
  } else if (size_ != 0) {
    std::memset(data(), 0, size_);
  }
}

void Buffer::expect_dense(uint64_t offset, uint64_t length) const {
  constexpr uint64_t kPage = 4096;
  constexpr uint64_t kLargePage = 2 << 20;
  if (size_ > kLargestOnHeap && length >= kLargePage) madvise(data() + offset / kPage * kPage, length, MADV_HUGEPAGE);
}

void Buffer::Release::operator()(std::byte* bytes) const {
  if (mapped_size != 0) {
    munmap(bytes, mapped_size);
  } else {
    operator delete(bytes, kCacheLine);
  }
}

}  // namespace simtcheck::sim
