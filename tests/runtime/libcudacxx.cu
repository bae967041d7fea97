// libcu++'s own launches, streams and events, which reach the driver through cuGetProcAddress.
#include <cstdio>

#if __has_include(<cuda/launch>)
#include <cuda/devices>
#include <cuda/launch>
#include <cuda/stream>

__global__ void number(unsigned* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x; }

int main() {
  cuda::stream stream{cuda::devices[0]};
  unsigned* out = nullptr;
  cudaMallocManaged(&out, 128 * sizeof *out);
  cuda::launch(stream, cuda::make_config(cuda::grid_dims(4), cuda::block_dims<32>()), number, out);
  stream.record_event().sync();
  std::puts(out[127] == 3 ? "ok" : "wrong");
  return out[127] == 3 ? 0 : 1;
}
#endif
