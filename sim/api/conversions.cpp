#include "sim/api/conversions.h"

#include <cuda.h>

namespace simtcheck::sim::api {

host::Blocking blocking_of(unsigned stream_flags) {
  require(stream_flags <= CU_STREAM_NON_BLOCKING);
  return stream_flags == CU_STREAM_NON_BLOCKING ? host::Blocking::no : host::Blocking::yes;
}

unsigned flags_of(host::Blocking blocking) {
  return blocking == host::Blocking::no ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
}

bool is_timed(unsigned event_flags) {
  const bool timed = !(event_flags & CU_EVENT_DISABLE_TIMING);
  require(event_flags < 2 * CU_EVENT_INTERPROCESS && !(timed && (event_flags & CU_EVENT_INTERPROCESS)));
  return timed;
}

host::EventUse event_use_of(unsigned record_or_wait_flags) {
  static_assert(+CU_EVENT_RECORD_EXTERNAL == +CU_EVENT_WAIT_EXTERNAL);
  require(record_or_wait_flags <= CU_EVENT_RECORD_EXTERNAL);
  return record_or_wait_flags == CU_EVENT_RECORD_EXTERNAL ? host::EventUse::external : host::EventUse::plain;
}

void check_attachment(unsigned managed_flags) {
  require(managed_flags == CU_MEM_ATTACH_GLOBAL || managed_flags == CU_MEM_ATTACH_HOST);
}

host::Limit limit_of(unsigned number) {
  static_assert(host::Limit{CU_LIMIT_MALLOC_HEAP_SIZE} == host::Limit::heap_size &&
                host::Limit{CU_LIMIT_PERSISTING_L2_CACHE_SIZE} == host::Limit::persisting_l2_size);
  require(number < static_cast<unsigned>(host::Limit::count), Error::unsupported_limit);
  return static_cast<host::Limit>(number);
}

host::Pool::Attribute pool_attribute_of(unsigned number) {
  using Attribute = host::Pool::Attribute;
  static_assert(Attribute{CU_MEMPOOL_ATTR_RELEASE_THRESHOLD} == Attribute::release_threshold &&
                Attribute{CU_MEMPOOL_ATTR_USED_MEM_HIGH} == Attribute::most_used);
  require(number >= CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES && number <= CU_MEMPOOL_ATTR_USED_MEM_HIGH);
  return static_cast<Attribute>(number);
}

Error get_elapsed_time(float* milliseconds, const void* start, const void* end) {
  const auto& from = find<host::Event>(start);
  const auto& to = find<host::Event>(end);
  require(milliseconds != nullptr);
  const std::optional<float> elapsed = host::milliseconds_between(from, to);
  if (elapsed) *milliseconds = *elapsed;
  return readiness(elapsed.has_value());
}

}  // namespace simtcheck::sim::api
