#include "scenarios.h"

#include <cuda_runtime_api.h>

#include <array>
#include <stdexcept>

#include "kernels.h"

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorName(status));
}

cudaLibrary_t library() {
  static cudaLibrary_t loaded = nullptr;
  if (!loaded) check(cudaLibraryLoadData(&loaded, kKernels, nullptr, nullptr, 0, nullptr, nullptr, 0));
  return loaded;
}

void launch(const char* name, unsigned blocks, unsigned threads, void* words, cudaStream_t stream = nullptr) {
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryGetKernel(&kernel, library(), name));
  std::array<void*, 1> parameters{&words};
  check(cudaLaunchKernel(kernel, blocks, threads, parameters.data(), 0, stream));
}

void* fresh_words() {
  void* words = nullptr;
  check(cudaMalloc(&words, 1024));
  return words;
}

void* zeroed_words(unsigned turns = 0) {
  const std::array<unsigned, 256> values{0, 0, turns};
  void* words = fresh_words();
  check(cudaMemcpy(words, values.data(), sizeof values, cudaMemcpyHostToDevice));
  return words;
}

unsigned first_word(void* words) {
  unsigned word = 0;
  check(cudaMemcpy(&word, words, sizeof word, cudaMemcpyDeviceToHost));
  check(cudaFree(words));
  return word;
}

unsigned run(const char* kernel, unsigned blocks, unsigned threads, unsigned turns = 0) {
  void* words = zeroed_words(turns);
  launch(kernel, blocks, threads, words);
  return first_word(words);
}

// Fills, copies and events come first, since a schedule names a launch by its place among all operations.
unsigned on_streams(const char* kernel, unsigned turns) {
  void* words = zeroed_words(turns);
  auto* spare = static_cast<char*>(fresh_words());
  cudaEvent_t filled = nullptr;
  check(cudaEventCreate(&filled));
  std::array<cudaStream_t, 3> streams{};
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  check(cudaMemsetAsync(spare, 0, 64, streams[0]));
  check(cudaEventRecord(filled, streams[0]));
  check(cudaStreamWaitEvent(streams[1], filled, 0));
  check(cudaMemcpyAsync(spare + 64, spare, 64, cudaMemcpyDeviceToDevice, streams[1]));
  for (cudaStream_t stream : streams) launch(kernel, 1, 32, words, stream);
  check(cudaDeviceSynchronize());
  return first_word(words);
}

}  // namespace

Result run_scenario(const std::string& name) {
  if (name == "lost-update") return {run("increment", 1, 64), 2};
  if (name == "blocks") return {run("increment", 3, 32), 3};
  if (name == "streams") return {on_streams("atomic_increment", 0), 3};
  if (name == "unchecked") return {run("plain_increment", 2, 64), 4};
  if (name == "stale") return {run("message", 1, 64) / 2, 0};
  if (name == "split") return {run("lockstep", 1, 32), 0};
  if (name == "race") return {run("late_race", 1, 64), 1};
  if (name == "hang") return {run("lost_wakeup", 1, 64), 0};
  if (name == "tickets") return {run("tickets", 3, 64, 6) + on_streams("tickets", 4), 0};
  if (name == "many-tickets") return {run("tickets", 2, 64, 6000), 0};
  if (name == "garbage") return {first_word(fresh_words()), 0};
  throw std::invalid_argument("no scenario is named " + name);
}
