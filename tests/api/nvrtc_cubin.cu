// flags: -lnvrtc -lcuda
// Compiles a kernel at run time for the device's own architecture, as JIT libraries do, and loads the cubin. The cubin
// is loaded from a copy, after the compiler's program has been destroyed.
#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define REQUIRE(condition) \
  if (!(condition)) printf("wrong: line %d\n", __LINE__), exit(1)
#define CHECK(call) REQUIRE((call) == 0)

const char* const kHeader = "__device__ inline int term(int x) { return x * x + OFFSET; }";
const char* const kSource = R"(
#include "term.h"
extern "C" __global__ void block_sums(const int* in, int* out) {
  extern __shared__ int partial[];
  partial[threadIdx.x] = term(in[blockIdx.x * blockDim.x + threadIdx.x]);
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}
)";
constexpr int BLOCKS = 3, THREADS = 64;

// Gives the cubin, or nothing and the compiler's complaint.
std::vector<char> compile(const std::string& define, std::string& log) {
  cudaDeviceProp device;
  CHECK(cudaGetDeviceProperties(&device, 0));
  std::string target = "--gpu-architecture=sm_" + std::to_string(10 * device.major + device.minor);
  const char *options[] = {target.c_str(), define.c_str()}, *header_name = "term.h";
  nvrtcProgram program;
  CHECK(nvrtcCreateProgram(&program, kSource, "sums.cu", 1, &kHeader, &header_name));
  nvrtcResult result = nvrtcCompileProgram(program, 2, options);
  size_t size;
  CHECK(nvrtcGetProgramLogSize(program, &size));
  log.resize(size);
  CHECK(nvrtcGetProgramLog(program, log.data()));
  std::vector<char> cubin;
  if (result == NVRTC_SUCCESS) {
    CHECK(nvrtcGetCUBINSize(program, &size));
    cubin.resize(size);
    CHECK(nvrtcGetCUBIN(program, cubin.data()));
  }
  CHECK(nvrtcDestroyProgram(&program));
  return cubin;
}

int main() {
  std::string log;
  REQUIRE(compile("-DOTHER=1", log).empty() && log.find("OFFSET") != std::string::npos);
  const int offsets[] = {3, -40};
  std::vector<char> cubins[2];
  for (int n = 0; n < 2; n++) cubins[n] = compile("-DOFFSET=" + std::to_string(offsets[n]), log);
  std::vector<int> in(BLOCKS * THREADS), got(BLOCKS);
  for (int i = 0; i < BLOCKS * THREADS; i++) in[i] = i % 23 - 9;
  int *d_in, *d_out;
  CHECK(cudaMalloc(&d_in, in.size() * sizeof(int)));
  CHECK(cudaMalloc(&d_out, got.size() * sizeof(int)));
  CHECK(cudaMemcpy(d_in, in.data(), in.size() * sizeof(int), cudaMemcpyHostToDevice));
  for (int n = 0; n < 2; n++) {
    std::vector<char> image = cubins[n];
    REQUIRE(image.size() > 4 && std::string(image.data(), 4) == "\177ELF");
    CUmodule module;
    CUfunction kernel;
    CHECK(cuModuleLoadData(&module, image.data()));
    CHECK(cuModuleGetFunction(&kernel, module, "block_sums"));
    void* arguments[] = {&d_in, &d_out};
    CHECK(cuLaunchKernel(kernel, BLOCKS, 1, 1, THREADS, 1, 1, THREADS * sizeof(int), nullptr, arguments, nullptr));
    CHECK(cudaMemcpy(got.data(), d_out, got.size() * sizeof(int), cudaMemcpyDeviceToHost));
    CHECK(cuModuleUnload(module));
    std::vector<int> want(BLOCKS);
    for (int i = 0; i < BLOCKS * THREADS; i++) want[i / THREADS] += in[i] * in[i] + offsets[n];
    REQUIRE(got == want);
  }
  CHECK(cudaFree(d_in));
  CHECK(cudaFree(d_out));
  puts("ok");
  return 0;
}
