#include "unit.h"

#include <fmt/format.h>

#include <stdexcept>

namespace conformance {
namespace {

std::string copy_loop(const std::string& global, uint32_t bytes, const std::string& move) {
  return fmt::format(R"({{
  .reg .b32 offset, near, word;
  .reg .b64 far;
  .reg .pred more;
  shl.b32 offset, %thread, 2;
AGAIN:
  mov.u32 near, space;
  add.u32 near, near, offset;
  mad.wide.u32 far, offset, 1, {};
  {}
  add.u32 offset, offset, 512;
  setp.lt.u32 more, offset, {};
  @more bra AGAIN;
}}
)",
                     global, move, bytes);
}

}  // namespace

void require_success(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorName(error));
}

std::mt19937 random_for(const std::string& name) {
  std::seed_seq seed(name.begin(), name.end());
  return std::mt19937(seed);
}

Words random_words(std::mt19937& random, size_t count) {
  Words words(count);
  for (uint32_t& word : words) word = random();
  return words;
}

DeviceWords::DeviceWords(const Words& words) : count_(words.size()) {
  void* address = nullptr;
  require_success(cudaMalloc(&address, count_ * sizeof(uint32_t)));
  memory_.reset(address);
  require_success(cudaMemcpy(address, words.data(), count_ * sizeof(uint32_t), cudaMemcpyHostToDevice));
}

Words DeviceWords::read() const {
  Words words(count_);
  require_success(cudaMemcpy(words.data(), address(), count_ * sizeof(uint32_t), cudaMemcpyDeviceToHost));
  return words;
}

void run_kernel(const std::string& body, const std::vector<uint64_t>& arguments, uint32_t threads,
                uint32_t shared_bytes) {
  std::string parameters;
  std::string loads;
  std::vector<void*> pointers;
  for (size_t index = 0; index < arguments.size(); ++index) {
    parameters += fmt::format("{}.param .b64 given{}", index == 0 ? "" : ", ", index);
    loads += fmt::format("ld.param.b64 %arg{0}, [given{0}];\n", index);
    pointers.push_back(const_cast<uint64_t*>(&arguments[index]));
  }
  const std::string text = fmt::format(R"(.version 8.7
.target sm_90a
.address_size 64
.visible .entry form({}) {{
.shared .align 1024 .b8 space[{}];
.reg .b32 %thread, %r<200>;
.reg .b64 %arg<8>, %d<8>;
.reg .b16 %h<4>;
.reg .pred %p<4>;
mov.u32 %thread, %tid.x;
{}{}
ret;
}})",
                                       parameters, shared_bytes, loads, body);
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  require_success(cudaLibraryLoadData(&library, text.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  require_success(cudaLibraryGetKernel(&kernel, library, "form"));
  require_success(cudaLaunchKernel(kernel, 1, threads, pointers.data(), 0, nullptr));
  require_success(cudaDeviceSynchronize());
  require_success(cudaLibraryUnload(library));
}

std::string copy_to_shared(const std::string& from, uint32_t bytes) {
  return copy_loop(from, bytes, "ld.global.b32 word, [far]; st.shared.b32 [near], word;") +
         "fence.proxy.async;\nbar.sync 0;\n";
}

std::string copy_from_shared(const std::string& to, uint32_t bytes) {
  return "bar.sync 0;\n" + copy_loop(to, bytes, "ld.shared.b32 word, [near]; st.global.b32 [far], word;");
}

std::string register_list(int first, int count) {
  std::string list;
  for (int index = 0; index < count; ++index) list += fmt::format("{}%r{}", index == 0 ? "" : ", ", first + index);
  return "{" + list + "}";
}

}  // namespace conformance
