// flags: -gencode arch=compute_90a,code=[sm_90a,compute_90a] -lcuda
// As in a grouped GEMM, each block edits a copy of one tensor map to describe its own matrix, and loads through that.
#include "hopper.cuh"

constexpr int GROUPS = 3, BOX_X = 32, BOX_Y = 8;
struct Group {
  const int* data;
  int width, height;
};
struct Groups {
  Group of[GROUPS];
};

__global__ void load_corner(const __grid_constant__ CUtensorMap pattern, Groups groups, CUtensorMap* maps, int* out) {
  __shared__ alignas(128) CUtensorMap draft;
  __shared__ alignas(128) int box[BOX_Y][BOX_X];
  __shared__ uint64_t full;
  int lane = threadIdx.x;
  Group group = groups.of[blockIdx.x];
  CUtensorMap* map = &maps[blockIdx.x];
  ((uint32_t*)&draft)[lane] = ((const uint32_t*)&pattern)[lane];
  __syncwarp();
  if (lane == 0) {
    uint32_t at = smem(&draft);
    PTX("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;", "r"(at), "l"(group.data));
    PTX("tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 0, %1;", "r"(at), "r"(group.width));
    PTX("tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 1, %1;", "r"(at), "r"(group.height));
    PTX("tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], 0, %1;", "r"(at), "l"(group.width * 4ll));
    MBAR_INIT(&full, 1);
    PROXY_FENCE();
  }
  __syncwarp();
  PTX("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;",
      "l"(map), "r"(smem(&draft)));
  __syncwarp();
  if (lane == 0) {
    PTX("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;", "l"(map));
    MBAR_EXPECT(&full, sizeof box);
    TMA_LOAD(box, map, 4, 1, &full);
  }
  MBAR_WAIT(&full, 0);
  for (int y = 0; y < BOX_Y; y++) out[(blockIdx.x * BOX_Y + y) * BOX_X + lane] = box[y][lane];
}

int main() {
  Buffer<int> pool(3000, [](int i) { return i + 1; }), unused(64 * 64), out(GROUPS * BOX_Y * BOX_X);
  Groups groups{{{pool.device, 48, 20}, {pool.device + 1000, 20, 30}, {pool.device + 2000, 40, 5}}};
  CUtensorMap* maps;
  cudaMalloc(&maps, GROUPS * sizeof *maps);
  CUtensorMap pattern = unused.map(CU_TENSOR_MAP_DATA_TYPE_INT32, {64, 64}, {BOX_X, BOX_Y});
  load_corner<<<GROUPS, 32>>>(pattern, groups, maps, out.device);
  bool ok = out.holds([&](int i) {
    int g = i / BOX_X / BOX_Y, x = i % BOX_X + 4, y = i / BOX_X % BOX_Y + 1;
    return x < groups.of[g].width && y < groups.of[g].height ? pool.host[g * 1000 + y * groups.of[g].width + x] : 0;
  });
  cudaFree(maps);
  return verdict(ok);
}
