#include "sim/api/context.h"

#include <unordered_map>

#include "sim/api/modules.h"

namespace simtcheck::sim::runtime {
namespace {

uint64_t next_id = 0x10000;  // Clear of cudaStreamLegacy and cudaStreamPerThread.

std::unordered_map<uint64_t, Object*>& live_objects() {
  static std::unordered_map<uint64_t, Object*> objects;
  return objects;
}

}  // namespace

Object::Object() : id_(next_id += 16) { live_objects()[id_] = this; }

Object::~Object() { live_objects().erase(id_); }

Object* Object::with_handle(const void* handle) {
  const auto found = live_objects().find(address_of(handle));
  return found == live_objects().end() ? nullptr : found->second;
}

bool host_shares_memory() { return context().has_mapped_memory || registry().has_managed_variables(); }

void Context::clear() { *this = {}; }

Context& context() {
  static Context instance;
  return instance;
}

}  // namespace simtcheck::sim::runtime
