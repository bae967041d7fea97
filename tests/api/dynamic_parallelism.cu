// flags: -rdc=true -lcudadevrt
// Kernels launch kernels: two in order in a device stream, a recursion by fire and forget, and tail launches that run
// in order once all of that has ended. A child sees what its parent wrote before the launch.
// NOLINTBEGIN(modernize-use-nullptr): clang itself writes a 0 for the stream of a kernel's launch.
#include <cstdio>

constexpr int ROWS = 3, WIDTH = 96, LEAVES = 8;
struct State {
  int scale[ROWS], row[ROWS][WIDTH], leaf[LEAVES], total, doubled, errors;
};

__global__ void fill(int* row, const int* scale) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  row[i] = i * *scale;
}

__global__ void reverse(int* row) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = row[threadIdx.x];
  __syncthreads();
  row[threadIdx.x] = staged[WIDTH - 1 - threadIdx.x];
}

// Each of two threads takes half of the range.
__global__ void split(int* leaf, int first, int count, int depth) {
  count /= 2, first += threadIdx.x * count;
  if (count == 1)
    leaf[first] = 100 * depth + first;
  else
    split<<<1, 2, 0, cudaStreamFireAndForget>>>(leaf, first, count, depth + 1);
}

__global__ void add_up(State* s) {
  int sum = threadIdx.x < LEAVES ? s->leaf[threadIdx.x] : 0;
  for (int r = 0; r < ROWS; r++) sum += s->row[r][threadIdx.x] * threadIdx.x;
  atomicAdd(&s->total, sum);
}

__global__ void double_total(State* s) { s->doubled = 2 * s->total; }

__global__ void parent(State* s) {
  int r = blockIdx.x;
  if (threadIdx.x == 1) s->scale[r] = r + 2;
  __syncthreads();
  if (threadIdx.x != 0) return;
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  fill<<<WIDTH / 32, 32, 0, stream>>>(s->row[r], &s->scale[r]);
  reverse<<<1, WIDTH, WIDTH * sizeof(int), stream>>>(s->row[r]);
  cudaStreamDestroy(stream);
  if (r == 0) {
    add_up<<<1, WIDTH, 0, cudaStreamTailLaunch>>>(s);
    double_total<<<1, 1, 0, cudaStreamTailLaunch>>>(s);
  }
  if (r == 1) split<<<1, 2>>>(s->leaf, 0, LEAVES, 1);
  if (cudaGetLastError() != cudaSuccess) atomicAdd(&s->errors, 1);
}

int main() {
  State got, *d;
  cudaMalloc(&d, sizeof got);
  cudaMemset(d, 0, sizeof got);
  parent<<<ROWS, 32>>>(d);
  bool ok = cudaMemcpy(&got, d, sizeof got, cudaMemcpyDeviceToHost) == cudaSuccess && got.errors == 0;
  int total = 0;
  for (int i = 0; i < LEAVES; i++) total += 300 + i, ok = ok && got.leaf[i] == 300 + i;
  for (int r = 0; r < ROWS; r++)
    for (int i = 0; i < WIDTH; i++) {
      int want = (WIDTH - 1 - i) * (r + 2);
      total += want * i, ok = ok && got.row[r][i] == want;
    }
  cudaFree(d);
  ok = ok && got.total == total && got.doubled == 2 * total && cudaGetLastError() == cudaSuccess;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
// NOLINTEND(modernize-use-nullptr)
