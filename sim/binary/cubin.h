// What only ptxas knows of a kernel.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace simtcheck::sim::binary {

// Registers for each thread, by the kernel's mangled name. Empty if `cubin` is.
std::map<std::string, uint32_t> register_counts(std::string cubin);

}  // namespace simtcheck::sim::binary
