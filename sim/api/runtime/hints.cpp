// Advice about managed memory, and reading it back.
#include "sim/api/runtime/versioned.h"
#include "sim/host/allocations.h"
#include "sim/host/capture.h"

namespace simtcheck::sim::api::runtime {
namespace {

using Hints = host::ManagedHints;

int checked_place(const void* pointer, size_t size, cudaMemLocation location) {
  host::check_hint(process(), address_of(pointer), size);
  if (location.type != cudaMemLocationTypeDevice) return Hints::kHost;
  require_device(location.id);
  return location.id;
}

int type_of(int place) {
  if (place == Hints::kNowhere) return cudaMemLocationTypeInvalid;
  return place == Hints::kHost ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
}

void read_attribute(void* data, size_t bytes, cudaMemRangeAttribute attribute, const void* pointer, size_t size) {
  host::check_hint(process(), address_of(pointer), size);
  require(size != 0 && bytes != 0 && bytes % sizeof(int) == 0);
  require(bytes == sizeof(int) || attribute == cudaMemRangeAttributeAccessedBy);
  const std::span<int> values = given(static_cast<int*>(data), bytes / sizeof(int));
  const auto hint = [&](Hints::Hint which) { return process().hints.get(which, address_of(pointer), size); };
  switch (attribute) {
    case cudaMemRangeAttributeReadMostly:
      values[0] = hint(Hints::read_mostly) != Hints::kNowhere ? 1 : 0;
      return;
    case cudaMemRangeAttributePreferredLocation:
    case cudaMemRangeAttributePreferredLocationId:
      values[0] = hint(Hints::preferred);
      return;
    case cudaMemRangeAttributePreferredLocationType:
      values[0] = type_of(hint(Hints::preferred));
      return;
    case cudaMemRangeAttributeLastPrefetchLocation:
    case cudaMemRangeAttributeLastPrefetchLocationId:
      values[0] = hint(Hints::prefetched);
      return;
    case cudaMemRangeAttributeLastPrefetchLocationType:
      values[0] = type_of(hint(Hints::prefetched));
      return;
    case cudaMemRangeAttributeAccessedBy: {
      std::vector places{hint(Hints::accessed_by_device), hint(Hints::accessed_by_host)};
      std::erase(places, Hints::kNowhere);
      places.resize(values.size(), Hints::kNowhere);
      std::ranges::copy(places, values.begin());
      return;
    }
  }
  require(false);
}

}  // namespace

cudaError_t prefetch(const void* pointer, size_t size, cudaMemLocation to, unsigned flags, cudaStream_t on) {
  return serve("cudaMemPrefetchAsync", [&] {
    require(flags == 0);
    const int place = checked_place(pointer, size, to);
    stream(on).submit(caller(), host::EmptyWork{});
    process().hints.set(Hints::prefetched, address_of(pointer), size, place);
  });
}

cudaError_t advise(const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location) {
  return serve("cudaMemAdvise", [&] {
    require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    const bool has_location = advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
    const int place = checked_place(pointer, size, has_location ? location : cudaMemLocation{});
    const bool sets = advice == cudaMemAdviseSetReadMostly || advice == cudaMemAdviseSetPreferredLocation ||
                      advice == cudaMemAdviseSetAccessedBy;
    Hints::Hint hint = advice <= cudaMemAdviseUnsetReadMostly ? Hints::read_mostly : Hints::preferred;
    if (advice >= cudaMemAdviseSetAccessedBy)
      hint = place == Hints::kHost ? Hints::accessed_by_host : Hints::accessed_by_device;
    process().hints.set(hint, address_of(pointer), size, sets ? place : Hints::kNowhere);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamAttachMemAsync(cudaStream_t on, void* pointer, size_t size, unsigned) {
  return serve(__func__, [&] {
    host::check_hint(process(), address_of(pointer), size);
    host::forbid_capture_of(stream(on));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemRangeGetAttribute(void* data, size_t bytes, cudaMemRangeAttribute attribute,
                                                      const void* pointer, size_t size) {
  return serve(__func__, [&] { read_attribute(data, bytes, attribute, pointer, size); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemRangeGetAttributes(void** data, size_t* bytes, cudaMemRangeAttribute* attributes,
                                                       size_t count, const void* pointer, size_t size) {
  return serve(__func__, [&] {
    require(data && bytes && attributes && count != 0);
    for (size_t i = 0; i < count; ++i) read_attribute(data[i], bytes[i], attributes[i], pointer, size);
  });
}

}  // namespace simtcheck::sim::api::runtime
