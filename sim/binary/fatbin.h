// From the device code that nvcc puts in a program to the PTX to run. Nothing is read or decompressed until one of
// these is called. All throw Refused for damaged input, and when there is no PTX that an H100 could run; that message
// gives the nvcc flag and the CMake setting that mend it, and the caller adds which kernel or file was wanted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace simtcheck::sim::binary {

constexpr uint32_t kNewestTarget = 90;
constexpr uint64_t kMaxPtxBytes = uint64_t{1} << 30;  // After decompression.

// `wrapper` is the argument of __cudaRegisterFatBinary. Gives one text, or in an -rdc build one for each unit.
std::vector<std::string> ptx_of_wrapper(const void* wrapper);

// The machine code for an H100 that goes with that PTX. Empty if there is none.
std::string cubin_of_wrapper(const void* wrapper);

// `image` is the argument of cudaLibraryLoadData: a wrapper, a fat binary or NUL-terminated PTX. A cubin is refused.
std::vector<std::string> ptx_of_image(const void* image);

// The contents of a file, as for cudaLibraryLoadFromFile: a fat binary or PTX. A cubin is refused.
std::string ptx_of_bytes(std::span<const std::byte> bytes);

}  // namespace simtcheck::sim::binary
