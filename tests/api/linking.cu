// flags: -lcuda -lnvrtc -lnvJitLink
// Links two units at run time: by the driver, by nvJitLink, and by nvJitLink with link-time optimisation.
#include <cuda.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <string>

void expect(bool holds, int line) {
  if (holds) return;
  std::printf("wrong: line %d\n", line);
  std::exit(1);
}
#define SUCCEEDS(call) expect((call) == 0, __LINE__)

const char* const kUnits[] = {"__device__ int twice(int x) { return 2 * x; }",
                              "extern __device__ int twice(int);"
                              "extern \"C\" __global__ void run(int* p) { *p = twice(*p); }"};

std::string compile(const char* source, bool optimised) {
  nvrtcProgram program = nullptr;
  const char* options[] = {"-arch=compute_90", "-rdc=true", "-dlto"};
  size_t size = 0;
  SUCCEEDS(nvrtcCreateProgram(&program, source, "unit.cu", 0, nullptr, nullptr));
  SUCCEEDS(nvrtcCompileProgram(program, optimised ? 3 : 2, options));
  SUCCEEDS(optimised ? nvrtcGetLTOIRSize(program, &size) : nvrtcGetPTXSize(program, &size));
  std::string unit(size, '\0');
  SUCCEEDS(optimised ? nvrtcGetLTOIR(program, unit.data()) : nvrtcGetPTX(program, unit.data()));
  return unit;
}

std::string by_jit_link(bool optimised) {
  nvJitLinkHandle link = nullptr;
  const char* options[] = {"-arch=sm_90", "-lto"};
  size_t size = 0;
  SUCCEEDS(nvJitLinkCreate(&link, optimised ? 2 : 1, options));
  for (const char* source : kUnits) {
    std::string unit = compile(source, optimised);
    SUCCEEDS(nvJitLinkAddData(link, optimised ? NVJITLINK_INPUT_LTOIR : NVJITLINK_INPUT_PTX, unit.data(), unit.size(),
                              "unit"));
  }
  SUCCEEDS(nvJitLinkComplete(link));
  SUCCEEDS(nvJitLinkGetLinkedCubinSize(link, &size));
  std::string cubin(size, '\0');
  SUCCEEDS(nvJitLinkGetLinkedCubin(link, cubin.data()));
  SUCCEEDS(nvJitLinkDestroy(&link));
  return cubin;
}

std::string by_driver() {
  CUlinkState link = nullptr;
  void* image = nullptr;
  size_t size = 0;
  SUCCEEDS(cuLinkCreate(0, nullptr, nullptr, &link));
  for (const char* source : kUnits) {
    std::string unit = compile(source, false);
    SUCCEEDS(cuLinkAddData(link, CU_JIT_INPUT_PTX, unit.data(), unit.size(), "unit", 0, nullptr, nullptr));
  }
  SUCCEEDS(cuLinkComplete(link, &image, &size));
  std::string copy(static_cast<char*>(image), size);
  SUCCEEDS(cuLinkDestroy(link));
  return copy;
}

int main() {
  int* value = nullptr;
  SUCCEEDS(cudaMallocManaged(&value, sizeof *value));
  *value = 1;
  for (const std::string& image : {by_driver(), by_jit_link(false), by_jit_link(true)}) {
    CUlibrary library = nullptr;
    CUkernel kernel = nullptr;
    void* arguments[] = {&value};
    SUCCEEDS(cuLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    SUCCEEDS(cuLibraryGetKernel(&kernel, library, "run"));
    SUCCEEDS(cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  }
  SUCCEEDS(cuCtxSynchronize());
  expect(*value == 8, __LINE__);
  std::puts("ok");
  return 0;
}
