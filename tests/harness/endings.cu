// One racy kernel, and ways for a process to behave around it. The first argument picks one.
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

__device__ void count(int* total) { *total += threadIdx.x + 1; }
__global__ void legacy(int* total) { count(total); }
__global__ void racy(int* total) { count(total); }
__global__ void fine(int* out) { *out = 1; }
__global__ void check(int n) { assert(n == 1); }
__global__ void stop() { __trap(); }

__global__ void spin(volatile int* flag) {
  while (*flag == 0) continue;
}

__device__ __noinline__ int descend(int depth, volatile int* value) {
  if (depth == 0) return *value;
  return descend(depth - 1, value) * 3 + *value;
}

__global__ void recurse(int depth, int* value) { *value = descend(depth, value); }

int* zero() {
  int* word = nullptr;
  cudaMalloc(&word, sizeof *word);
  cudaMemset(word, 0, sizeof *word);
  return word;
}

int* shared_zero() {
  int* word = nullptr;
  cudaMallocManaged(&word, sizeof *word);
  *word = 0;
  return word;
}

void queue_race() { racy<<<1, 32>>>(zero()); }

void race() {
  queue_race();
  cudaDeviceSynchronize();
}

void out_of_descriptors() {
  const rlimit few{64, 64};
  setrlimit(RLIMIT_NOFILE, &few);
  while (open("/dev/null", O_RDONLY) >= 0) continue;
  race();
}

// No file can grow, as on a full disk.
void out_of_room() {
  const rlimit none{0, 0};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &none);
  race();
}

void forked() {
  if (fork() == 0) return queue_race();
  wait(nullptr);
}

void background() {
  if (fork() != 0) return;
  closefrom(3);
  usleep(300'000);
  race();
}

void behind_a_spin() {
  shared_zero();
  spin<<<1, 1>>>(zero());
  queue_race();
}

void deep_recursion() {
  cudaDeviceSetLimit(cudaLimitStackSize, 256 << 10);
  recurse<<<1, 1>>>(900, zero());
}

void expected_trap() {
  stop<<<1, 1>>>();
  cudaDeviceSynchronize();
  if (cudaGetLastError() != cudaErrorLaunchFailure) std::exit(1);
}

void crash_with_work_queued() {
  fine<<<1, 1>>>(shared_zero());
  *static_cast<volatile int*>(zero()) = 1;
}

const struct {
  std::string_view name;
  void (*run)();
} kEndings[] = {
    {"race", race},
    {"two-kernels", [] { legacy<<<1, 32>>>(zero()), race(); }},
    {"assert", [] { check<<<1, 1>>>(0), cudaDeviceSynchronize(), race(); }},
    {"trap", [] { stop<<<1, 1>>>(), cudaDeviceSynchronize(), race(); }},
    {"expected-trap", expected_trap},
    {"bad-launch-then-abort", [] { fine<<<0, 1>>>(zero()), std::abort(); }},
    {"out-of-descriptors", out_of_descriptors},
    {"out-of-room", out_of_room},
    {"_exit", [] { queue_race(), _exit(0); }},
    {"quick_exit", [] { queue_race(), std::quick_exit(0); }},
    {"exec", [] { queue_race(), execlp("true", "true", nullptr); }},
    {"forked", forked},
    {"behind-a-spin", behind_a_spin},
    {"left-spinning", [] { spin<<<1, 1>>>(shared_zero()), queue_race(); }},
    {"background", background},
    {"deep-recursion", deep_recursion},
    {"pthread_exit", [] { fine<<<1, 1>>>(shared_zero()), cudaDeviceSynchronize(), pthread_exit(nullptr); }},
    {"crash", crash_with_work_queued},
    {"race-then-loop", [] { race(), std::printf("%d\n", getpid()), std::fflush(stdout), pause(); }},
};

}  // namespace

int main(int argc, char** argv) {
  fine<<<1, 1>>>(zero());
  cudaDeviceSynchronize();
  for (const auto& ending : kEndings)
    if (argc > 1 && ending.name == argv[1]) return ending.run(), 0;
  return 2;
}
