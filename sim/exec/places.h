// Where the lanes of one access lie in the host's memory, in the forms that can be moved quickly.
#pragma once

#include <array>
#include <cstring>

#include "sim/exec/request.h"
#include "sim/exec/spin.h"

namespace simtcheck::sim {

// Whether, in each run of eight lanes, every address is `kStride` on from the one before.
template <class Address, size_t kStride>
bool has_stride(const Address* row) {
  constexpr int kAtOnce = 32 / sizeof(Address);
  using Vector [[gnu::vector_size(32), gnu::may_alias]] = Address;
  Vector steps{};
  for (int lane = 0; lane < kAtOnce; ++lane) steps[lane] = lane * kStride;
  Vector differences{};
  for (int lane = 0; lane < kWarpSize; lane += kAtOnce) {
    const auto ahead = static_cast<Address>(lane % kOctet * kStride);
    differences |= (*reinterpret_cast<const Vector*>(row + lane) - (steps + ahead)) ^ row[lane - lane % kOctet];
  }
  using Half [[gnu::vector_size(16)]] = uint64_t;
  Half halves[2];
  std::memcpy(halves, &differences, sizeof halves);
  const Half either = halves[0] | halves[1];
  return (either[0] | either[1]) == 0;
}

using Starts = decltype(RegularAccess::starts);

// Each run of eight lanes lies together, or all at one address.
struct Octets {
  // Returns whether the lanes make a RegularAccess.
  bool find_starts(const Storage& storage, LaneMask /*lanes*/, Starts& offsets, bool& all_at_one) const {
    for (size_t octet = 0; octet < starts.size(); ++octet) offsets[octet] = starts[octet] - storage.data;
    all_at_one = repeats;
    return true;
  }

  std::array<std::byte*, kWarpSize / kOctet> starts;
  bool repeats;
};

template <class Place>
Octets octets_of(const Place& place, bool repeats) {
  return {{place.at(0), place.at(kOctet), place.at(2 * kOctet), place.at(3 * kOctet)}, repeats};
}

// The lanes of a request's portion, whatever their space.
class PortionPlace {
 public:
  PortionPlace(const MemoryRequest& request, const Portion& portion)
      : address_(request.address), data_(portion.storage->data), base_(portion.storage->address) {}

  std::byte* at(int lane) const { return data_ + (address_[lane] - base_); }

 private:
  const uint64_t* address_;
  std::byte* data_;
  uint64_t base_;
};

// The addresses of one instruction, as offsets into the storage that its first lane falls in. It finds only storage
// whose bytes can be used as they are, and that no spin concerns.
// `Address` is uint32_t for shared memory, and uint64_t for a global or generic address.
template <class Address, size_t kSize>
class PlainPlace {
 public:
  PlainPlace(const Context& context, Slot base, uint64_t immediate, LaneMask active, Effect effect)
      : row_(context.at<const Address>(base)) {
    const Address first = row_[first_lane(active)] + immediate;
    Storage* found = nullptr;
    if constexpr (sizeof(Address) == sizeof(uint32_t)) {
      const auto& shared = context.block->shared;
      if (first >> kSharedStretchBits < shared.size()) found = shared[first >> kSharedStretchBits].get();
    } else if (first >= kVariablesBegin) {
      found = context.machine->memory.find(first);
      // Registered memory may start at any address.
      if (found != nullptr && (found->type == MemoryType::registered || (found->hidden_from & context.device_bit) != 0))
        return;
    }
    if (found == nullptr || !found->is_plain() || found->size < kSize || concerns_spins(context, *found, effect))
      return;
    storage = found;
    data_ = found->data;
    bias_ = static_cast<Address>(immediate - found->address);
    last_ = static_cast<Address>(found->size - kSize);
  }

  std::byte* at(int lane) const { return data_ + offset(lane); }

  // In bounds and aligned too.
  template <size_t kStride>
  bool octets_have_stride() const {
    if (!has_stride<Address, kStride>(row_) || last_ < (kOctet - 1) * kStride) return false;
    bool valid = true;
    for (int first = 0; first < kWarpSize; first += kOctet)
      valid &= offset(first) <= last_ - (kOctet - 1) * kStride && offset(first) % kSize == 0;
    return valid;
  }

  // See Octets. The lanes are in bounds.
  bool find_starts(const Storage& /*storage*/, LaneMask active, Starts& starts, bool& /*repeats*/) const {
    if (active == kAllLanes) {
      for (size_t octet = 0; octet < starts.size(); ++octet) starts[octet] = offset(static_cast<int>(octet) * kOctet);
      return has_stride<Address, kSize>(row_);
    }
    const int first = first_lane(active);
    for (size_t octet = 0; octet < starts.size(); ++octet)
      starts[octet] = static_cast<int64_t>(offset(first) + (octet * kOctet - first) * kSize);
    const Address origin = row_[first] - static_cast<Address>(first * kSize);
    Address gaps = 0;
    for (int lane = 0; lane < kWarpSize; ++lane)
      gaps |=
          (active & isa::kLaneBit<Address>[lane]) != 0 ? row_[lane] ^ (origin + static_cast<Address>(lane * kSize)) : 0;
    return gaps == 0;
  }

  bool holds(LaneMask active) const {
    Address bad = 0;
    if (active == kAllLanes) {
      for (int lane = 0; lane < kWarpSize; ++lane) bad |= fault_bits(lane);
    } else {
      for (const int lane : EachLane{active}) bad |= fault_bits(lane);
    }
    return bad == 0;
  }

  Storage* storage = nullptr;

 private:
  Address offset(int lane) const { return row_[lane] + bias_; }
  // Storage is far smaller than half the address range, so a bad offset sets the top bit of one of these two.
  Address fault_bits(int lane) const {
    constexpr Address kTop = ~(~Address{0} >> 1);
    return ((offset(lane) | (last_ - offset(lane))) & kTop) | offset(lane) % kSize;
  }

  const Address* row_;
  std::byte* data_ = nullptr;
  Address bias_ = 0;
  Address last_ = 0;
};

// What is known of a row of shared addresses that never changes.
struct Pattern {
  enum class Shape : uint32_t { other, runs, repeats };
  Shape shape;
  uint32_t lowest;
  uint32_t span;                                    // From there to the end of the highest word.
  std::array<uint32_t, kWarpSize / kOctet> octets;  // From `lowest`.

  // The variable that holds all 32 words, if no spin concerns it.
  Storage* find(const Context& context, uint64_t immediate, Effect effect) const {
    const auto address = static_cast<uint32_t>(lowest + immediate);
    const uint32_t variable = address >> kSharedStretchBits;
    if (shape == Shape::other || variable >= context.block->shared.size()) return nullptr;
    Storage& storage = *context.block->shared[variable];
    const uint64_t offset = address - static_cast<uint32_t>(storage.address);
    const bool fits = offset + span <= storage.size && offset % 4 == 0;
    return fits && !concerns_spins(context, storage, effect) ? &storage : nullptr;
  }

  Octets place(const Storage& storage, uint64_t immediate) const {
    std::byte* start = storage.data + static_cast<uint32_t>(lowest + immediate - storage.address);
    return {{start + octets[0], start + octets[1], start + octets[2], start + octets[3]}, shape == Shape::repeats};
  }
};

}  // namespace simtcheck::sim
