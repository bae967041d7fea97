// Correct programs that could cost the simulator more than their size: `growth NAME N` prints `NAME SECONDS ok|wrong`.
#include <cuda_runtime.h>

#include <map>
#include <sstream>
#include <string>

#include "workloads.h"

namespace {

__global__ void put(int* out) { *out = 1; }

__global__ void signal_with_fences(int* counter, int* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  __threadfence();
  atomicAdd(counter, 1);
  __threadfence();
}

__global__ void pass_ticket_lock(int* lock, int* total) {
  const int ticket = atomicAdd(&lock[0], 1);
  while (*static_cast<volatile int*>(&lock[1]) != ticket) continue;
  __threadfence();
  *total += 1;
  __threadfence();
  atomicAdd(&lock[1], 1);
}

__global__ void scatter_bytes(char* out, uint64_t count) {
  const uint64_t index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) out[index * 1'000'003 % count] = 1;
}

// Only 1 MiB is live at any point of the stream.
void pool(int* /*words*/, int n) {
  for (int i = 0; i < n; ++i) {
    int* scratch = nullptr;
    cudaMallocAsync(&scratch, 1 << 20, cudaStreamPerThread);
    put<<<1, 1, 0, cudaStreamPerThread>>>(scratch);
    cudaFreeAsync(scratch, cudaStreamPerThread);
  }
}

void stream_chain(int* words, int n) {
  std::vector<cudaStream_t> streams(n + 1);
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  for (int i = 0; i < n; ++i) {
    cudaEvent_t done = nullptr;
    cudaEventCreate(&done);
    put<<<1, 1, 0, streams[i]>>>(words);
    cudaEventRecord(done, streams[i]);
    cudaStreamWaitEvent(streams[i + 1], done);
  }
}

void short_streams(int* words, int n) {
  for (int i = 0; i < n; ++i) {
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);
    put<<<1, 1, 0, stream>>>(words + i);
    cudaStreamDestroy(stream);
  }
}

void wide_graph(int* words, int n) {
  cudaGraph_t graph = nullptr;
  cudaGraphCreate(&graph, 0);
  for (int i = 0; i < n; ++i) {
    int* word = words + i;
    void* arguments[] = {static_cast<void*>(&word)};
    const cudaKernelNodeParams node{reinterpret_cast<void*>(put), dim3(1), dim3(1), 0, arguments, nullptr};
    cudaGraphNode_t added = nullptr;
    cudaGraphAddKernelNode(&added, graph, nullptr, 0, &node);
  }
  cudaGraphExec_t ready = nullptr;
  cudaGraphInstantiate(&ready, graph, 0);
  cudaGraphLaunch(ready, cudaStreamPerThread);
}

// N values stay live across N branches.
void live_values(int* words, int n) {
  std::ostringstream ptx;
  ptx << ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k(.param .u64 out) {\n"
      << ".reg .b32 %r<" << n + 2 << ">;\n.reg .b64 %out;\n.reg .pred %p;\n"
      << "ld.param.u64 %out, [out];\nld.global.u32 %r0, [%out];\nmov.u32 %r1, %r0;\n";
  for (int i = 2; i < n + 2; ++i) ptx << "mad.lo.u32 %r" << i << ", %r" << i - 1 << ", 3, %r0;\n";
  for (int i = 2; i < n + 2; ++i)
    ptx << "setp.eq.u32 %p, %r0, " << i << ";\n@%p bra L" << i << ";\nxor.b32 %r0, %r0, %r" << i << ";\nL" << i
        << ":\n";
  ptx << "st.global.u32 [%out], %r0;\nret;\n}\n";
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  cudaLibraryLoadData(&library, ptx.str().c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  cudaLibraryGetKernel(&kernel, library, "k");
  void* arguments[] = {static_cast<void*>(&words)};
  cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(int*, int)> programs{
      {"pool", pool},
      {"stream-chain", stream_chain},
      {"short-streams", short_streams},
      {"wide-graph", wide_graph},
      {"live-values", live_values},
      {"fences", [](int* words, int n) { signal_with_fences<<<n / 256, 256>>>(words + n, words); }},
      {"ticket-lock", [](int* words, int n) { pass_ticket_lock<<<n, 1>>>(words, words + 2); }},
      {"byte-scatter",
       [](int* words, int n) { scatter_bytes<<<n / 256 + 1, 256>>>(reinterpret_cast<char*>(words), n); }}};
  const int n = argc == 3 && programs.contains(argv[1]) ? std::stoi(argv[2]) : 0;
  if (n < 2) {
    std::fprintf(stderr, "usage: %s NAME N, with an N of 2 or more\n", argv[0]);
    return 2;
  }
  int* words = nullptr;
  cudaMalloc(&words, (n + 1) * sizeof(int));
  cudaMemset(words, 0, (n + 1) * sizeof(int));
  bool correct = false;
  const double seconds = speed::wallSeconds([&] {
    programs.at(argv[1])(words, n);
    correct = cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess;
  });
  std::printf("%s %.6f %s\n", argv[1], seconds, correct ? "ok" : "wrong");
  return correct ? 0 : 1;
}
