// The driver's functions that cuGetProcAddress serves, beside the runtime's. It runs under `simtcheck run`.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <array>

namespace {

template <class Function>
Function* look_up(const char* name, int version = 12000) {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto find = reinterpret_cast<decltype(&cuGetProcAddress)>(dlsym(driver, "cuGetProcAddress_v2"));
  void* function = nullptr;
  find(name, &function, version, CU_GET_PROC_ADDRESS_DEFAULT, nullptr);
  return reinterpret_cast<Function*>(function);
}

#define DRIVER(name) look_up<decltype(name)>(#name)
#define OK(call) ASSERT_EQ(static_cast<int>(call), 0)

TEST(Driver, DescribesTheRuntimesDevice) {
  cudaDeviceProp properties{};
  CUdevice device = -1;
  int number = 0;
  std::array<char, 64> name{};
  OK(cudaGetDeviceProperties(&properties, 0));
  OK(DRIVER(cuInit)(0));
  OK(DRIVER(cuDeviceGetCount)(&number));
  EXPECT_EQ(DRIVER(cuDeviceGet)(&device, number), CUDA_ERROR_INVALID_DEVICE);
  OK(DRIVER(cuDeviceGet)(&device, 0));
  OK(DRIVER(cuDeviceGetName)(name.data(), name.size(), device));
  EXPECT_STREQ(name.data(), properties.name);
  OK(DRIVER(cuDeviceGetAttribute)(&number, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
  EXPECT_EQ(number, properties.multiProcessorCount);
}

TEST(Driver, ThePrimaryContextOutlivesAReset) {
  CUcontext primary = nullptr;
  CUcontext current = nullptr;
  OK(DRIVER(cuDevicePrimaryCtxRetain)(&primary, 0));
  ASSERT_NE(primary, nullptr);
  OK(cudaDeviceReset());
  OK(DRIVER(cuCtxGetCurrent)(&current));
  EXPECT_EQ(current, primary);
}

TEST(Driver, TheVersionChoosesTheSignature) {
  CUcontext older = nullptr;
  CUcontext newer = nullptr;
  void* green = &newer;
  OK(DRIVER(cuStreamGetCtx)(nullptr, &older));
  OK((look_up<CUresult(CUstream, CUcontext*, void**)>("cuStreamGetCtx", 12050)(nullptr, &newer, &green)));
  EXPECT_EQ(newer, older);
  EXPECT_EQ(green, nullptr);
}

TEST(Driver, SharesStreamsEventsAndMemoryWithTheRuntime) {
  CUstream first = nullptr;
  cudaStream_t second = nullptr;
  cudaEvent_t filled = nullptr;
  CUdeviceptr managed = 0;
  void* pinned = nullptr;
  OK(DRIVER(cuStreamCreateWithPriority)(&first, CU_STREAM_NON_BLOCKING, 0));
  OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  OK(cudaEventCreate(&filled));
  OK(DRIVER(cuMemAllocManaged)(&managed, 4, CU_MEM_ATTACH_GLOBAL));
  OK(DRIVER(cuMemAllocHost)(&pinned, 4));

  // Without the event these two would race, and the run would fail.
  OK(DRIVER(cuMemsetD8Async)(managed, 7, 4, first));
  OK(DRIVER(cuEventRecord)(filled, first));
  OK(DRIVER(cuStreamWaitEvent)(second, filled, 0));
  OK(DRIVER(cuMemcpyAsync)(reinterpret_cast<CUdeviceptr>(pinned), managed, 4, second));
  const auto add_one = [](void* word) { ++*static_cast<int*>(word); };
  OK(DRIVER(cuLaunchHostFunc)(second, add_one, pinned));
  OK(DRIVER(cuStreamSynchronize)(second));
  EXPECT_EQ(*static_cast<int*>(pinned), 0x07070708);

  OK(cudaFreeHost(pinned));
  EXPECT_EQ(DRIVER(cuMemFreeHost)(pinned), CUDA_ERROR_INVALID_VALUE);
  OK(DRIVER(cuMemFree)(managed));
  OK(cudaStreamDestroy(first));
  EXPECT_EQ(DRIVER(cuStreamQuery)(first), CUDA_ERROR_INVALID_HANDLE);
  OK(DRIVER(cuEventDestroy)(filled));
  EXPECT_EQ(cudaEventQuery(filled), cudaErrorInvalidResourceHandle);
}

TEST(Driver, ObeysTheRuntimesCapture) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(DRIVER(cuStreamSynchronize)(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
}

}  // namespace
