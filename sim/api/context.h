// All that cudaDeviceReset destroys: the objects behind handles, and the device's settings.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "sim/api/entry.h"
#include "sim/base/stream_clock.h"

namespace simtcheck::sim::runtime {

// A stream, event, graph, node or pool. Its handle is a number that is never used again, so a stale or wild handle
// is an error and never a crash.
class Object {
 public:
  Object();
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  static Object* with_handle(const void* handle);
  uint64_t id() const { return id_; }

 private:
  uint64_t id_;
};

template <class Handle, cudaError_t BadHandle = cudaErrorInvalidValue>
struct ObjectWith : Object {
  static constexpr cudaError_t kBadHandle = BadHandle;
  Handle handle() const { return static_cast<Handle>(pointer_to(id())); }
};

template <class T>
T* find_or_null(const void* handle) {
  return dynamic_cast<T*>(Object::with_handle(handle));
}

template <class T>
T& find(const void* handle) {
  T* object = find_or_null<T>(handle);
  require(object != nullptr, T::kBadHandle);
  return *object;
}

struct Capture;

// What the runtime knows of an allocation beyond what the device does.
struct AllocationNote {
  uint64_t size = 0;
  unsigned host_flags = 0;
  cudaMemPool_t pool = nullptr;
  bool belongs_to_graph = false;
};

struct Context {
  void clear();

  // The objects that the program must destroy.
  std::map<uint64_t, std::unique_ptr<Object>> owned;

  cudaStream_t legacy_stream = nullptr;
  cudaStream_t free_stream = nullptr;  // Frees that belong to no stream of the program's.
  StreamClock blocking_work;           // All that was queued on streams that keep in step with the legacy one.
  std::vector<std::shared_ptr<Capture>> captures;  // Under way.

  std::map<uint64_t, AllocationNote> allocations;
  bool has_mapped_memory = false;
  cudaMemPool_t default_pool = nullptr;
  cudaMemPool_t current_pool = nullptr;

  std::array<size_t, 8> limits{1024, 8650752, 8388608, 0, 2048, 64, 0, 232448};  // By cudaLimit.
  unsigned device_flags = 0;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  uint64_t timed_events = 0;
};

Context& context();

// True if the host and a kernel could talk with no runtime call.
bool host_shares_memory();

template <class T>
T& adopt(std::unique_ptr<T> object) {
  T& kept = *object;
  context().owned[kept.id()] = std::move(object);
  return kept;
}

template <class T>
T& create() {
  return adopt(std::make_unique<T>());
}

inline void destroy(const Object& object) { require(context().owned.erase(object.id()) == 1); }

}  // namespace simtcheck::sim::runtime
