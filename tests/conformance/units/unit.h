// The suites whose forms need more than registers: shared operands, tensor maps or textures.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace conformance {

using Words = std::vector<uint32_t>;
// Takes one form's name and results.
using Report = std::function<void(const std::string&, const Words&)>;

void run_warpgroup_forms(const Report& report);
void run_tensor_map_forms(const Report& report);
void run_texture_forms(const Report& report);

// Throws if it is an error.
void require_success(cudaError_t error);

// The same values for the same name, with any standard library.
std::mt19937 random_for(const std::string& name);
Words random_words(std::mt19937& random, size_t count);

class DeviceWords {
 public:
  explicit DeviceWords(const Words& words);

  void* address() const { return memory_.get(); }
  Words read() const;

 private:
  size_t count_;
  std::unique_ptr<void, decltype(&cudaFree)> memory_{nullptr, cudaFree};
};

// Runs `body` as a kernel of one block, whose 64-bit arguments are in %arg0, %arg1 and so on. It has %thread, the
// registers %r0 to %r199, %d0 to %d7, %h0 to %h3 and %p0 to %p3, and `shared_bytes` of shared memory called `space`.
void run_kernel(const std::string& body, const std::vector<uint64_t>& arguments, uint32_t threads,
                uint32_t shared_bytes = 16);

// Statements that copy between `space` and the global memory that a register points at, in a block of 128 threads.
std::string copy_to_shared(const std::string& from, uint32_t bytes);
std::string copy_from_shared(const std::string& to, uint32_t bytes);

// "{%r4, %r5}"
std::string register_list(int first, int count);

inline uint64_t argument(const DeviceWords& words) { return reinterpret_cast<uint64_t>(words.address()); }

}  // namespace conformance
