// How the program names contexts, streams, events, graphs, nodes and pools, in every API alike.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "sim/host/error.h"

namespace simtcheck::sim::host {

// A number that is never used again, so a stale or wild handle is an error and never a crash.
enum class Handle : uint64_t { none, legacy_stream, per_thread_stream };

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
inline void* pointer_to(uint64_t address) { return reinterpret_cast<void*>(address); }

class Object;

class Handles {
 public:
  uint64_t take_id() { return last_id_ += kStep; }

  template <class T>
  T* find_or_null(Handle handle) const {
    return dynamic_cast<T*>(look_up(handle));
  }

  template <class T>
  T& find(Handle handle) const {
    T* object = find_or_null<T>(handle);
    require(object != nullptr, T::kBadHandle);
    return *object;
  }

 private:
  friend class Object;
  static constexpr uint64_t kFirstId = 0x10000;  // Clear of the default streams' names.
  static constexpr uint64_t kStep = 16;          // Handles pass for pointers, so they look aligned.

  Object* look_up(Handle handle) const;

  std::unordered_map<Handle, Object*> live_;
  uint64_t last_id_ = kFirstId - kStep;
};

// Its handle finds it for as long as it lives.
class Object {
 public:
  static constexpr Error kBadHandle = Error::invalid_value;

  explicit Object(Handles& handles);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  Handle handle() const { return handle_; }
  uint64_t id() const { return static_cast<uint64_t>(handle_); }

 private:
  Handles& handles_;
  Handle handle_;
};

}  // namespace simtcheck::sim::host
