#include "sim/host/handles.h"

namespace simtcheck::sim::host {

Object* Handles::look_up(Handle handle) const {
  const auto found = live_.find(handle);
  return found == live_.end() ? nullptr : found->second;
}

Object::Object(Handles& handles) : handles_(handles), handle_(Handle{handles.take_id()}) {
  handles_.live_[handle_] = this;
}

Object::~Object() { handles_.live_.erase(handle_); }

}  // namespace simtcheck::sim::host
