// flags: -lcublas
// Checks a hand-written GEMM against cublasSgemm and cublasGemmEx, and both against the CPU. The matrices are padded
// and hold small integers, so every order of addition gives the same result.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <vector>

#define REQUIRE(condition) \
  if (!(condition)) printf("wrong: line %d\n", __LINE__), exit(1)
#define CHECK(call) REQUIRE((call) == 0)

constexpr int M = 37, N = 22, K = 45, LD = 48;  // All are column-major, LD by LD.

template <class T>
__host__ __device__ float element(const T* a, const T* b, bool flip_a, bool flip_b, int m, int n) {
  float sum = 0;
  for (int k = 0; k < K; k++)
    sum += float(a[flip_a ? m * LD + k : k * LD + m]) * float(b[flip_b ? k * LD + n : n * LD + k]);
  return sum;
}

template <class T>
__global__ void gemm(const T* a, const T* b, bool flip_a, bool flip_b, float alpha, float beta, float* c) {
  float& out = c[blockIdx.x * LD + threadIdx.x];
  out = alpha * element(a, b, flip_a, flip_b, threadIdx.x, blockIdx.x) + (beta ? beta * out : 0);
}

template <class T>
T* upload(const std::vector<T>& host, cudaStream_t stream) {
  T* device;
  CHECK(cudaMalloc(&device, host.size() * sizeof(T)));
  CHECK(cudaMemcpyAsync(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice, stream));
  return device;
}

template <class T>
void check(cublasHandle_t handle, cudaStream_t stream, cudaDataType type, bool flip_a, bool flip_b, float beta) {
  std::vector<T> a, b;
  std::vector<float> want, mine(LD * LD), theirs(LD * LD);
  for (int i = 0; i < LD * LD; i++) a.push_back(i * i % 11 - 5), b.push_back(i * 7 % 13 - 6), want.push_back(i % 100);
  T *d_a = upload(a, stream), *d_b = upload(b, stream);
  float *d_mine = upload(want, stream), *d_theirs = upload(want, stream), alpha = 2;
  cublasOperation_t op_a = flip_a ? CUBLAS_OP_T : CUBLAS_OP_N, op_b = flip_b ? CUBLAS_OP_T : CUBLAS_OP_N;
  gemm<<<N, M, 0, stream>>>(d_a, d_b, flip_a, flip_b, alpha, beta, d_mine);
  if constexpr (std::is_same_v<T, float>) {
    CHECK(cublasSgemm(handle, op_a, op_b, M, N, K, &alpha, d_a, LD, d_b, LD, &beta, d_theirs, LD));
  } else {
    CHECK(cublasGemmEx(handle, op_a, op_b, M, N, K, &alpha, d_a, type, LD, d_b, type, LD, &beta, d_theirs, CUDA_R_32F,
                       LD, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  }
  CHECK(cudaMemcpyAsync(mine.data(), d_mine, LD * LD * sizeof(float), cudaMemcpyDeviceToHost, stream));
  CHECK(cudaMemcpyAsync(theirs.data(), d_theirs, LD * LD * sizeof(float), cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));
  for (int n = 0; n < N; n++)
    for (int m = 0; m < M; m++)
      want[n * LD + m] = alpha * element(a.data(), b.data(), flip_a, flip_b, m, n) + beta * want[n * LD + m];
  REQUIRE(mine == theirs && theirs == want);
  for (void* p : std::vector<void*>{d_a, d_b, d_mine, d_theirs}) CHECK(cudaFree(p));
}

int main() {
  cublasHandle_t handle;
  cudaStream_t stream;
  CHECK(cublasCreate(&handle));
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cublasSetStream(handle, stream));
  check<float>(handle, stream, CUDA_R_32F, false, false, 0);
  check<float>(handle, stream, CUDA_R_32F, true, true, -3);
  check<half>(handle, stream, CUDA_R_16F, true, false, 0);
  check<nv_bfloat16>(handle, stream, CUDA_R_16BF, false, true, 1);
  CHECK(cublasDestroy(handle));
  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaGetLastError());
  puts("ok");
  return 0;
}
