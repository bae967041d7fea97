// What the entry points of every API stand on: the process's one host layer, and each thread's place in it.
#pragma once

#include <span>

#include "sim/host/caller.h"

#define SIMTCHECK_EXPORT extern "C" __attribute__((visibility("default")))

namespace simtcheck::sim::api {

using host::address_of;
using host::Error;
using host::Handle;
using host::pointer_to;
using host::require;
using host::Sticky;

host::Process& process();
host::Caller& caller();
inline host::Context& context() { return caller().context(); }

// Tells the host layer, for the length of one call, by which name it was called. The outermost name counts.
class CalledAs {
 public:
  explicit CalledAs(const host::Dialect& dialect) {
    if (outermost_) caller_.dialect = dialect;
  }
  CalledAs(const CalledAs&) = delete;
  ~CalledAs() {
    if (outermost_) caller_.dialect = {};
  }

 private:
  host::Caller& caller_ = caller();
  bool outermost_ = !caller_.is_in_call() && !caller_.dialect.driver_name;
};

// What cudaGetLastError gives this thread. `remember` returns its argument.
Error& last_error();
Error remember(Error error);

// The object behind a pointer argument that must not be null.
template <class T>
T& given(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

template <class T>
std::span<T> given(T* items, size_t count) {
  require(items != nullptr || count == 0);
  return {items, count};
}

template <class T, class Value>
void set_if_given(T* pointer, const Value& value) {
  if (pointer) *pointer = value;
}

}  // namespace simtcheck::sim::api
