// expect: misaligned
// from: NVIDIA/compute-sanitizer-samples
// A checksum is stored as a word at an odd offset and also ends past its packet. A GPU gives cudaErrorMisalignedAddress for such a store.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int BYTES = 16;
#ifdef FIXED
constexpr int CHECKSUM_AT = 12;
#else
constexpr int CHECKSUM_AT = 13;
#endif

__global__ void seal(char* packet, int at, unsigned checksum) {
  *reinterpret_cast<unsigned*>(packet + at) = checksum;  // BUG
}

int main() {
  char* packet;
  cudaMalloc(&packet, BYTES);
  seal<<<1, 1>>>(packet, CHECKSUM_AT, 0xfeedu);
  cudaError_t error = cudaDeviceSynchronize();
  cudaFree(packet);
  puts(error == cudaSuccess ? "ok" : cudaGetErrorName(error));
  return error != cudaSuccess;
}
