#include "run.h"

#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <memory>
#include <random>
#include <stdexcept>

#include "kernel.h"
#include "operands.h"

namespace conformance {
namespace {

constexpr uint32_t kWordsPerThread = 8;  // Of seeded memory, 64 bits each.
constexpr size_t kFormsPerModule = 50;

void check(cudaError_t error, const Form& form) {
  if (error != cudaSuccess) throw std::runtime_error(fmt::format("{} at {}", cudaGetErrorName(error), form.name));
}

using DeviceMemory = std::unique_ptr<void, decltype(&cudaFree)>;

DeviceMemory upload(const std::vector<uint64_t>& words, const Form& form) {
  void* address = nullptr;
  if (!words.empty()) {
    check(cudaMalloc(&address, words.size() * sizeof(uint64_t)), form);
    check(cudaMemcpy(address, words.data(), words.size() * sizeof(uint64_t), cudaMemcpyHostToDevice), form);
  }
  return {address, cudaFree};
}

std::vector<uint64_t> seeded_memory(const Form& form) {
  std::vector<uint64_t> words(uses_memory(form) ? form.settings.cases * kWordsPerThread : 0);
  std::mt19937_64 random;  // NOLINT(bugprone-random-generator-seed): the recordings need the same values every time.
  for (uint64_t& word : words) word = random();
  return words;
}

Results run_form(cudaKernel_t kernel, const Form& form) {
  Results results(form.outputs.size() * form.settings.cases);
  const DeviceMemory buffers[] = {upload(input_values(form), form), upload(results, form),
                                  upload(seeded_memory(form), form)};
  void* addresses[] = {buffers[0].get(), buffers[1].get(), buffers[2].get()};
  void* arguments[] = {&addresses[0], &addresses[1], &addresses[2]};
  check(cudaLaunchKernel(kernel, form.settings.cases / kBlockThreads, kBlockThreads, arguments, 0, nullptr), form);
  check(cudaMemcpy(results.data(), addresses[1], results.size() * sizeof(uint64_t), cudaMemcpyDeviceToHost), form);
  return results;
}

}  // namespace

void run_suite(const Suite& suite, const std::function<void(const Form&, const Results&)>& on_results) {
  for (size_t first = 0; first < suite.forms.size(); first += kFormsPerModule) {
    const auto forms = std::span(suite.forms).subspan(first, std::min(kFormsPerModule, suite.forms.size() - first));
    const std::string text = module_text(suite.declarations, forms);
    cudaLibrary_t library = nullptr;
    cudaJitOption option = cudaJitOptimizationLevel;
    void* level_zero = nullptr;
    check(
        cudaLibraryLoadData(&library, text.c_str(), &option, &level_zero, suite.optimised ? 0 : 1, nullptr, nullptr, 0),
        forms[0]);
    for (size_t number = 0; number < forms.size(); ++number) {
      cudaKernel_t kernel = nullptr;
      check(cudaLibraryGetKernel(&kernel, library, fmt::format("form{}", number).c_str()), forms[number]);
      on_results(forms[number], run_form(kernel, forms[number]));
    }
    check(cudaLibraryUnload(library), forms[0]);
  }
}

}  // namespace conformance
