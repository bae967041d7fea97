// flags: -lcuda
// Grows a buffer in place by mapping a second allocation after the first, works across the seam, and then finds the
// same data through another mapping, both while the first lasts and after it has gone.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#define REQUIRE(condition) \
  if (!(condition)) printf("wrong: line %d\n", __LINE__), exit(1)
#define CHECK(call) REQUIRE((call) == 0)

constexpr int HALF = 96, HALF_BYTES = HALF * sizeof(int);

__global__ void count_from(int* data, int first) { data[threadIdx.x] = first + threadIdx.x; }
__global__ void triple(int* data) { data[threadIdx.x] *= 3; }

bool holds(CUdeviceptr at, int count, int first, int step) {
  std::vector<int> got(count);
  bool ok = cudaMemcpy(got.data(), (void*)at, count * sizeof(int), cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int i = 0; i < count; i++) ok = ok && got[i] == first + i * step;
  return ok;
}

int main() {
  CHECK(cudaSetDevice(0));
  int supported;
  CHECK(cuDeviceGetAttribute(&supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0));
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t page;
  CHECK(cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CUmemGenericAllocationHandle low, high;
  REQUIRE(supported && cuMemCreate(&low, page / 2, &kind, 0) == CUDA_ERROR_INVALID_VALUE);

  CUdeviceptr base, alias;
  CHECK(cuMemAddressReserve(&base, 4 * page, 0, 0, 0));
  CHECK(cuMemCreate(&low, page, &kind, 0));
  CHECK(cuMemMap(base, page, 0, low, 0));
  CHECK(cuMemRelease(low));  // The mapping keeps it alive.
  CHECK(cuMemSetAccess(base, page, &access, 1));
  CUdeviceptr seam = base + page;
  count_from<<<1, HALF>>>((int*)(seam - HALF_BYTES), 0);
  CHECK(cuMemCreate(&high, page, &kind, 0));
  CHECK(cuMemMap(seam, page, 0, high, 0));
  CHECK(cuMemSetAccess(seam, page, &access, 1));
  count_from<<<1, HALF>>>((int*)seam, HALF);
  triple<<<1, 2 * HALF>>>((int*)(seam - HALF_BYTES));
  REQUIRE(holds(seam - HALF_BYTES, 2 * HALF, 0, 3));

  CHECK(cuMemAddressReserve(&alias, page, 0, 0, 0));
  CHECK(cuMemMap(alias, page, 0, high, 0));
  CHECK(cuMemSetAccess(alias, page, &access, 1));
  triple<<<1, HALF>>>((int*)alias);
  REQUIRE(holds(seam, HALF, 9 * HALF, 9));
  unsigned long long flags;
  cudaPointerAttributes attributes;
  CHECK(cuMemGetAccess(&flags, &kind.location, alias));
  CHECK(cudaPointerGetAttributes(&attributes, (void*)(alias + 64)));
  REQUIRE(flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE && attributes.type == cudaMemoryTypeDevice);

  CHECK(cuMemUnmap(base, page));
  CHECK(cuMemUnmap(seam, page));
  CHECK(cuMemAddressFree(base, 4 * page));
  triple<<<1, HALF>>>((int*)alias);
  REQUIRE(holds(alias, HALF, 27 * HALF, 27));
  CHECK(cuMemUnmap(alias, page));
  CHECK(cuMemRelease(high));
  CHECK(cuMemAddressFree(alias, page));
  CHECK(cudaGetLastError());
  puts("ok");
  return 0;
}
