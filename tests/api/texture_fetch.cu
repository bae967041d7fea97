// Texture objects over linear memory: 1D fetches of int, float4 and normalised bytes, which give zero outside the
// buffer, and unfiltered 2D fetches from pitched memory. A kernel's stores show in the next kernel's fetches.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

constexpr int N = 100, BEYOND = 4, THREADS = N + 2 * BEYOND, WIDTH = 13, HEIGHT = 7;
struct Textures {
  cudaTextureObject_t whole, vector, bytes, pitched;
};
struct Sample {
  float4 vector;
  float2 bytes;
  int whole, pitched;
};

__global__ void fill(int* whole) { whole[threadIdx.x] = 1000 - 7 * threadIdx.x * threadIdx.x; }

__global__ void sample(Textures t, Sample* out) {
  int i = threadIdx.x - BEYOND;
  out[threadIdx.x] = {tex1Dfetch<float4>(t.vector, i), tex1Dfetch<float2>(t.bytes, i), tex1Dfetch<int>(t.whole, i),
                      tex2D<short>(t.pitched, i % 17 - 1.5f, floorf(i / 10.f) - 0.75f)};
}

template <class T>
cudaTextureObject_t over(T* data, cudaTextureReadMode mode) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {data, cudaCreateChannelDesc<T>(), N * sizeof(T)};
  cudaTextureDesc how{};
  how.readMode = mode;
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &how, nullptr);
  return texture;
}

int main() {
  std::vector<float4> vectors(N);
  std::vector<uchar2> bytes(N);
  std::vector<short> image(WIDTH * HEIGHT);
  for (int i = 0; i < N; i++) vectors[i] = {i + 0.5f, -1.f * i, 1e-3f * i, 1e20f * i};
  for (int i = 0; i < N; i++) bytes[i] = make_uchar2(i, 255 - i);
  for (int i = 0; i < WIDTH * HEIGHT; i++) image[i] = 300 * (i - 40);
  int* d_whole;
  float4* d_vectors;
  uchar2* d_bytes;
  short* d_image;
  Sample* d_out;
  size_t pitch;
  cudaMalloc(&d_whole, N * sizeof(int));
  cudaMalloc(&d_vectors, N * sizeof(float4));
  cudaMalloc(&d_bytes, N * sizeof(uchar2));
  cudaMallocPitch(&d_image, &pitch, WIDTH * sizeof(short), HEIGHT);
  cudaMalloc(&d_out, THREADS * sizeof(Sample));
  cudaMemcpy(d_vectors, vectors.data(), N * sizeof(float4), cudaMemcpyHostToDevice);
  cudaMemcpy(d_bytes, bytes.data(), N * sizeof(uchar2), cudaMemcpyHostToDevice);
  cudaMemcpy2D(d_image, pitch, image.data(), WIDTH * 2, WIDTH * 2, HEIGHT, cudaMemcpyHostToDevice);

  Textures t{over(d_whole, cudaReadModeElementType), over(d_vectors, cudaReadModeElementType),
             over(d_bytes, cudaReadModeNormalizedFloat)};
  cudaResourceDesc resource{cudaResourceTypePitch2D}, queried{};
  resource.res.pitch2D = {d_image, cudaCreateChannelDesc<short>(), WIDTH, HEIGHT, pitch};
  cudaTextureDesc how{{cudaAddressModeClamp, cudaAddressModeClamp}};
  cudaCreateTextureObject(&t.pitched, &resource, &how, nullptr);
  cudaGetTextureObjectResourceDesc(&queried, t.pitched);
  bool ok = queried.resType == cudaResourceTypePitch2D && queried.res.pitch2D.pitchInBytes == pitch;

  fill<<<1, N>>>(d_whole);
  sample<<<1, THREADS>>>(t, d_out);
  std::vector<Sample> got(THREADS);
  cudaMemcpy(got.data(), d_out, THREADS * sizeof(Sample), cudaMemcpyDeviceToHost);
  for (int i = -BEYOND; i < N + BEYOND; i++) {
    const Sample& s = got[i + BEYOND];
    bool inside = i >= 0 && i < N;
    float4 v = inside ? vectors[i] : float4{};
    uchar2 b = inside ? bytes[i] : uchar2{};
    int x = std::clamp(i % 17 - 2, 0, WIDTH - 1), y = std::clamp(i / 10 - 1, 0, HEIGHT - 1);
    ok = ok && s.whole == (inside ? 1000 - 7 * i * i : 0) && s.pitched == image[y * WIDTH + x];
    ok = ok && s.vector.x == v.x && s.vector.y == v.y && s.vector.z == v.z && s.vector.w == v.w;
    ok = ok && std::abs(s.bytes.x - b.x / 255.) < 1e-6 && std::abs(s.bytes.y - b.y / 255.) < 1e-6;
  }
  for (cudaTextureObject_t texture : {t.whole, t.vector, t.bytes, t.pitched}) cudaDestroyTextureObject(texture);
  for (void* p : std::vector<void*>{d_whole, d_vectors, d_bytes, d_image, d_out}) cudaFree(p);
  ok = ok && cudaGetLastError() == cudaSuccess;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
