// The driver's functions, beside the runtime's. It passes on an H100, and under `simtcheck run`.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <string>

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
  OK(cudaFree(nullptr));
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

  OK(DRIVER(cuEventDestroy)(filled));
}

TEST(Driver, ObeysTheRuntimesCapture) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(DRIVER(cuStreamSynchronize)(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
}

constexpr const char* kModule = R"(.version 8.0
.target sm_90
.address_size 64
.visible .global .u32 total;
.visible .entry add(.param .u32 step) {
  .reg .u32 %r;
  ld.param.u32 %r, [step];
  red.global.add.u32 [total], %r;
})";

// The kernel above, in the current context.
struct Adder {
  Adder() {
    CUmodule module = nullptr;
    cudaFree(nullptr);
    DRIVER(cuModuleLoadData)(&module, kModule);
    DRIVER(cuModuleGetFunction)(&function, module, "add");
    DRIVER(cuModuleGetGlobal)(&address, nullptr, module, "total");
  }

  unsigned total() const {
    unsigned value = 0;
    DRIVER(cuMemcpyDtoH)(&value, address, sizeof value);
    return value;
  }

  CUfunction function = nullptr;
  CUdeviceptr address = 0;
  unsigned step = 1;
  void* argument = &step;
};

TEST(Driver, ItsErrorsAreNotTheRuntimesLast) {
  const char* name = nullptr;
  cudaGetLastError();
  EXPECT_EQ(DRIVER(cuEventCreate)(nullptr, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  OK(DRIVER(cuGetErrorName)(CUDA_ERROR_NOT_FOUND, &name));
  EXPECT_STREQ(name, "CUDA_ERROR_NOT_FOUND");
}

TEST(Driver, ChecksTheSizeOfAClusterAgainstTheGridAndTheKernel) {
  Adder adder;
  const auto launch = [&](unsigned grid, unsigned blocks) {
    CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value = {.clusterDim = {blocks, 1, 1}}};
    const CUlaunchConfig config{grid, 1, 1, 1, 1, 1, 0, nullptr, &cluster, 1};
    return DRIVER(cuLaunchKernelEx)(&config, adder.function, &adder.argument, nullptr);
  };
  OK(launch(6, 3));
  EXPECT_EQ(launch(5, 2), CUDA_ERROR_INVALID_CLUSTER_SIZE);
  EXPECT_EQ(launch(16, 16), CUDA_ERROR_INVALID_CLUSTER_SIZE);
  OK(DRIVER(cuFuncSetAttribute)(adder.function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
  OK(launch(16, 16));
  EXPECT_EQ(launch(17, 17), CUDA_ERROR_INVALID_CLUSTER_SIZE);
  EXPECT_EQ(adder.total(), 22U);
}

TEST(Driver, BuildsAndLaunchesAGraph) {
  Adder adder;
  CUgraph graph = nullptr;
  CUgraphExec exec = nullptr;
  CUcontext context = nullptr;
  std::array<CUgraphNode, 3> nodes{};
  unsigned seen = 0;
  const CUDA_MEMSET_NODE_PARAMS start{.dst = adder.address, .value = 40, .elementSize = 4, .width = 1, .height = 1};
  const CUDA_KERNEL_NODE_PARAMS add{adder.function, 2, 1, 1, 1, 1, 1, 0, &adder.argument};
  const CUDA_MEMCPY3D fetch{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                            .srcDevice = adder.address,
                            .dstMemoryType = CU_MEMORYTYPE_HOST,
                            .dstHost = &seen,
                            .WidthInBytes = 4,
                            .Height = 1,
                            .Depth = 1};
  OK(DRIVER(cuCtxGetCurrent)(&context));
  OK(DRIVER(cuGraphCreate)(&graph, 0));
  OK(DRIVER(cuGraphAddMemsetNode)(nodes.data(), graph, nullptr, 0, &start, context));
  OK(DRIVER(cuGraphAddKernelNode)(&nodes[1], graph, nodes.data(), 1, &add));
  OK(DRIVER(cuGraphAddMemcpyNode)(&nodes[2], graph, &nodes[1], 1, &fetch, context));
  OK(DRIVER(cuGraphInstantiateWithFlags)(&exec, graph, 0));
  OK(DRIVER(cuGraphLaunch)(exec, nullptr));
  OK(DRIVER(cuStreamSynchronize)(nullptr));
  EXPECT_EQ(seen, 42U);
}

TEST(Driver, AUserObjectLivesAsLongAsTheGraphsThatHoldIt) {
  static std::atomic<int> destroyed = 0;
  cudaUserObject_t object = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraph_t clone = nullptr;
  OK(cudaUserObjectCreate(
      &object, &destroyed, [](void*) { ++destroyed; }, 1, cudaUserObjectNoDestructorSync));
  OK(cudaGraphCreate(&graph, 0));
  OK(DRIVER(cuGraphRetainUserObject)(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphDestroy(graph));
  EXPECT_EQ(destroyed, 0);
  OK(cudaGraphDestroy(clone));
  for (int tries = 0; tries < 1000 && destroyed == 0; ++tries) usleep(1000);  // A GPU's driver uses another thread.
  EXPECT_EQ(destroyed, 1);
}

TEST(Driver, ThePerThreadFormOfAFunctionUsesTheThreadsStream) {
  void* function = nullptr;
  std::array<unsigned long long, 3> ids{};
  OK(cudaGetDriverEntryPointByVersion("cuStreamGetId", &function, 12000, cudaEnablePerThreadDefaultStream));
  OK(reinterpret_cast<decltype(&cuStreamGetId)>(function)(nullptr, ids.data()));
  OK(cudaStreamGetId(cudaStreamPerThread, &ids[1]));
  OK(DRIVER(cuStreamGetId)(nullptr, &ids[2]));
  EXPECT_EQ(ids[0], ids[1]);
  EXPECT_NE(ids[0], ids[2]);
}

TEST(Driver, ACopyMustLieWithinItsArray) {
  const cudaChannelFormatDesc two_bytes{8, 8, 0, 0, cudaChannelFormatKindUnsigned};
  const cudaChannelFormatDesc three_bytes{8, 8, 8, 0, cudaChannelFormatKindUnsigned};
  cudaArray_t array = nullptr;
  CUDA_ARRAY_DESCRIPTOR shape{.Format = CU_AD_FORMAT_HALF};
  std::string text = "abcdefgh";
  EXPECT_EQ(cudaMallocArray(&array, &three_bytes, 2, 2), cudaErrorInvalidChannelDescriptor);
  OK(cudaMallocArray(&array, &two_bytes, 2, 2));
  OK(DRIVER(cuArrayGetDescriptor)(&shape, reinterpret_cast<CUarray>(array)));
  EXPECT_EQ(shape.NumChannels, 2U);
  OK(cudaMemcpy2DToArray(array, 0, 0, text.data(), 4, 4, 2, cudaMemcpyHostToDevice));
  EXPECT_EQ(cudaMemcpy2DFromArray(text.data(), 4, array, 2, 0, 4, 1, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  OK(cudaMemcpy2DFromArray(text.data(), 2, array, 2, 0, 2, 2, cudaMemcpyDeviceToHost));
  EXPECT_EQ(text, "cdghefgh");
}

}  // namespace
