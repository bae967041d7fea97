// Any bytes are either unpacked or refused, whether they come with a size or as a bare pointer.
#include <sys/mman.h>

#include <array>
#include <cassert>
#include <cstring>

#include "sim/base/refused.h"
#include "sim/binary/cubin.h"
#include "sim/binary/fatbin.h"

namespace {

using namespace simtcheck::sim;

constexpr size_t kRoom = 1 << 20;

// A copy that ends where readable memory does.
const void* before_a_gap(std::span<const std::byte> bytes) {
  static std::byte* const gap = [] {
    auto* start = static_cast<std::byte*>(mmap(nullptr, 2 * kRoom, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(start, kRoom, PROT_READ | PROT_WRITE);
    return start + kRoom;
  }();
  return std::memcpy(gap - bytes.size(), bytes.data(), bytes.size());
}

void read_as_linked_unit(std::span<const std::byte> bytes) {
  const std::array<const void*, 2> units{before_a_gap(bytes), nullptr};
  const struct {
    uint32_t magic = 0x466243b1;
    uint32_t version = 2;
    const void* fatbin;
    const void* units;
  } wrapper{.fatbin = units[0], .units = units.data()};
  assert(binary::ptx_of_image(&wrapper).size() == 1);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  binary::register_counts({reinterpret_cast<const char*>(data), size});
  try {
    if (size % 64 == 1 && size <= kRoom) {  // Only now and then, as it reads the process's memory map.
      read_as_linked_unit({data, size});
    } else {
      assert(binary::ptx_of_bytes({data, size}).size() <= binary::kMaxPtxBytes);
    }
  } catch (const Refused& refused) {
    assert(*refused.what() != '\0');
  }
  return 0;
}
