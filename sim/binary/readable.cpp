#include "sim/binary/readable.h"

#include <fstream>
#include <string>

#include "sim/base/refused.h"

namespace simtcheck::sim::binary {

ReadableMemory::ReadableMemory() {
  std::ifstream maps("/proc/self/maps");
  if (!maps) throw Refused("cannot read /proc/self/maps; the simulator needs /proc to be mounted");
  maps.imbue(std::locale::classic());
  Range range{};
  char dash = 0;
  for (std::string rest; maps >> std::hex >> range.begin >> dash >> range.end && std::getline(maps, rest);) {
    if (!rest.starts_with(" r")) continue;
    if (!ranges_.empty() && ranges_.back().end == range.begin) {
      ranges_.back().end = range.end;
    } else {
      ranges_.push_back(range);
    }
  }
}

std::span<const std::byte> ReadableMemory::from(const void* pointer) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  for (const Range& range : ranges_) {
    if (address >= range.begin && address < range.end)
      return {static_cast<const std::byte*>(pointer), range.end - address};
  }
  return {};
}

}  // namespace simtcheck::sim::binary
