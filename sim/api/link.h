// Gathering the PTX of the units that the driver or nvJitLink is asked to link.
#pragma once

#include "sim/api/entry.h"

namespace simtcheck::sim::api {

inline void add_units(host::Code& all, const host::Code& more) {
  all.texts.insert(all.texts.end(), more.texts.begin(), more.texts.end());
}

// Text need not end in a NUL here.
inline void add_unit(host::Code& all, const void* data, size_t size, bool is_text) {
  const std::string_view text(static_cast<const char*>(data), size);
  add_units(all,
            is_text ? host::Code{{std::string(text.substr(0, text.find('\0')))}} : process().registry.read_image(data));
}

inline void add_unit(host::Code& all, const char* path) { add_units(all, process().registry.read_file(path)); }

}  // namespace simtcheck::sim::api
