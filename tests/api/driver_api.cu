// flags: -lcuda
// Loads PTX with the driver API into a context of its own and into the primary one, where it shares memory, a stream
// and an event with the runtime. Each context has its own copy of the module's globals.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#define REQUIRE(condition) \
  if (!(condition)) printf("wrong: line %d\n", __LINE__), exit(1)
#define CHECK(call) REQUIRE((call) == 0)

const char* const kPtx = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .global .align 4 .u32 bias = 5;
.visible .entry affine(.param .u32 scale, .param .u64 data)
{
  .reg .u32 i, block, size, value, factor, offset;
  .reg .u64 address;
  ld.param.u32 factor, [scale];
  ld.param.u64 address, [data];
  mov.u32 block, %ctaid.x;
  mov.u32 size, %ntid.x;
  mov.u32 i, %tid.x;
  mad.lo.u32 i, block, size, i;
  mad.wide.u32 address, i, 4, address;
  ld.u32 value, [address];
  ld.global.u32 offset, [bias];
  mad.lo.u32 value, value, factor, offset;
  st.u32 [address], value;
  ret;
}
)";
constexpr unsigned N = 256, BYTES = N * sizeof(unsigned);

__global__ void add_index(unsigned* data) { data[threadIdx.x] += threadIdx.x; }

int main() {
  CUdevice device;
  CUcontext own, primary, current;
  CUmodule first, second;
  CUfunction affine, absent;
  CUdeviceptr data, bias;
  int count, major, threads;
  size_t size;
  REQUIRE(cuDeviceGetCount(&count) == CUDA_ERROR_NOT_INITIALIZED);
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  REQUIRE(major == 9 && cuMemAlloc(&data, BYTES) == CUDA_ERROR_INVALID_CONTEXT);

  CHECK(cuCtxCreate(&own, nullptr, 0, device));
  CHECK(cuModuleLoadData(&first, kPtx));
  CHECK(cuModuleGetFunction(&affine, first, "affine"));
  REQUIRE(cuModuleGetFunction(&absent, first, "absent") == CUDA_ERROR_NOT_FOUND);
  CHECK(cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, affine));
  CHECK(cuModuleGetGlobal(&bias, &size, first, "bias"));
  REQUIRE(threads == 1024 && size == 4);
  unsigned scale = 3, hundred = 100;
  CHECK(cuMemcpyHtoD(bias, &hundred, size));
  CHECK(cuMemAlloc(&data, BYTES));
  CHECK(cuMemsetD32(data, 7, N));
  void* arguments[] = {&scale, &data};
  REQUIRE(cuLaunchKernel(affine, 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr) == CUDA_ERROR_INVALID_VALUE);
  CHECK(cuLaunchKernel(affine, N / 64, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(cuCtxSynchronize());
  std::vector<unsigned> got(N);
  CHECK(cuMemcpyDtoH(got.data(), data, BYTES));
  REQUIRE(got == std::vector<unsigned>(N, 121));
  CHECK(cuCtxPopCurrent(&current));
  REQUIRE(current == own);

  unsigned* shared;
  CHECK(cudaMalloc(&shared, BYTES));  // This makes the primary context current.
  CHECK(cuDevicePrimaryCtxRetain(&primary, device));
  CHECK(cuCtxGetCurrent(&current));
  REQUIRE(current == primary && primary != own);
  CUstream stream;
  cudaEvent_t done;
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CHECK(cudaEventCreate(&done));
  CHECK(cuModuleLoadData(&second, kPtx));
  CHECK(cuModuleGetFunction(&affine, second, "affine"));
  CHECK(cuMemcpyHtoDAsync(CUdeviceptr(shared), got.data(), BYTES, stream));
  add_index<<<1, N, 0, stream>>>(shared);
  struct {
    unsigned scale;
    unsigned* data;
  } packed{2, shared};
  size = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  CHECK(cuLaunchKernel(affine, 2, 1, 1, N / 2, 1, 1, 0, stream, nullptr, extra));
  CHECK(cuEventRecord(done, stream));
  CHECK(cudaStreamWaitEvent(nullptr, done));
  CHECK(cudaMemcpy(got.data(), shared, BYTES, cudaMemcpyDeviceToHost));
  for (unsigned i = 0; i < N; i++) REQUIRE(got[i] == (121 + i) * 2 + 5);

  CHECK(cuCtxPushCurrent(own));
  CHECK(cuMemFree(data));
  CHECK(cuModuleUnload(first));
  CHECK(cuCtxDestroy(own));
  CHECK(cuCtxGetCurrent(&current));
  REQUIRE(current == primary);
  CHECK(cuModuleUnload(second));
  CHECK(cudaEventDestroy(done));
  CHECK(cuStreamDestroy(stream));
  CHECK(cudaFree(shared));
  CHECK(cuDevicePrimaryCtxRelease(device));
  CHECK(cudaGetLastError());
  puts("ok");
  return 0;
}
