// A stencil on a padded image that is no whole number of tiles. TMA fills the halo outside it with zero or NaN, and
// clips the stores. The encoder comes from the runtime's entry point query, so the driver is not linked.
#include <cudaTypedefs.h>

#include "hopper.cuh"

constexpr int WIDTH = 76, HEIGHT = 37, PITCH = 84, ROWS = HEIGHT + 3, TILE_X = 32, TILE_Y = 16;
constexpr int HALO_X = 4, BOX_X = TILE_X + 2 * HALO_X, BOX_Y = TILE_Y + 2;  // A box starts on a 16-byte boundary.
constexpr float UNTOUCHED = -1, FOR_NAN = 1000;

__global__ void stencil(const __grid_constant__ CUtensorMap in, const __grid_constant__ CUtensorMap out) {
  __shared__ alignas(128) float box[BOX_Y][BOX_X], tile[TILE_Y][TILE_X];
  __shared__ uint64_t full;
  int left = blockIdx.x * TILE_X, top = blockIdx.y * TILE_Y;
  if (threadIdx.x == 0) {
    PTX("prefetch.tensormap [%0];", "l"(&out));
    MBAR_INIT(&full, 1);
    PROXY_FENCE();
    MBAR_EXPECT(&full, sizeof box);  // Filled elements count too.
    TMA_LOAD(box, &in, left - HALO_X, top - 1, &full);
  }
  __syncthreads();
  MBAR_WAIT(&full, 0);
  auto at = [&](int y, int x) { return isnan(box[y + 1][x + HALO_X]) ? FOR_NAN : box[y + 1][x + HALO_X]; };
  for (int i = threadIdx.x; i < TILE_X * TILE_Y; i += blockDim.x) {
    int y = i / TILE_X, x = i % TILE_X;
    tile[y][x] = at(y - 1, x) + 2 * at(y + 1, x) + 3 * at(y, x - 1) + 4 * at(y, x + 1);
  }
  PROXY_FENCE();
  __syncthreads();
  if (threadIdx.x == 0) {
    TMA_STORE(&out, left, top, tile);
    BULK_COMMIT();
    BULK_WAIT_READ(0);  // The end of the kernel completes the writes.
  }
}

int main() {
  PFN_cuTensorMapEncodeTiled_v12000 encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void**)&encode, 12000, cudaEnableDefault);
  if (!encode) return verdict(false);
  auto describe = [&](CUtensorMap* map, float* data, cuuint64_t pitch, cuuint32_t box_x, cuuint32_t box_y, bool nan) {
    cuuint64_t size[] = {WIDTH, HEIGHT}, stride[] = {pitch * sizeof(float)};
    cuuint32_t box[] = {box_x, box_y}, step[] = {1, 1};
    return encode(map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, data, size, stride, box, step, CU_TENSOR_MAP_INTERLEAVE_NONE,
                  CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                  nan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  Buffer<float> image(ROWS * PITCH, [](int i) { return 1 + i % 97; });
  CUtensorMap in, out;
  bool ok = describe(&in, image.device, PITCH + 1, BOX_X, BOX_Y, false) == CUDA_ERROR_INVALID_VALUE;
  ok = ok && describe(&in, image.device, PITCH, BOX_X + 1, BOX_Y, false) == CUDA_ERROR_INVALID_VALUE;
  for (bool nan : {false, true}) {
    Buffer<float> result(ROWS * PITCH, [](int) { return UNTOUCHED; });
    if (describe(&in, image.device, PITCH, BOX_X, BOX_Y, nan)) return verdict(false);
    if (describe(&out, result.device, PITCH, TILE_X, TILE_Y, false)) return verdict(false);
    stencil<<<dim3(WIDTH / TILE_X + 1, HEIGHT / TILE_Y + 1), 128>>>(in, out);
    auto inside = [](int y, int x) { return y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH; };
    auto at = [&](int y, int x) { return inside(y, x) ? image.host[y * PITCH + x] : nan ? FOR_NAN
                                                                                        : 0; };
    ok = ok && result.holds([&](int i) {
      int y = i / PITCH, x = i % PITCH;
      return inside(y, x) ? at(y - 1, x) + 2 * at(y + 1, x) + 3 * at(y, x - 1) + 4 * at(y, x + 1) : UNTOUCHED;
    });
  }
  return verdict(ok);
}
