// Properties for test_silence.py.
#include <simtcheck/simtcheck.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <simtcheck/device/for_each.cuh>
#include <simtcheck/device/team.cuh>

namespace {

__global__ void racy(int* out) { *out = threadIdx.x + 1; }

void race() {
  simtcheck::Output<int> out(1);
  racy<<<1, 32>>>(out.data());
  out.read();
}

struct Nothing {
  template <class Place>
  __host__ __device__ void operator()(const Place&) const {}
};

}  // namespace

SIMTCHECK_PROPERTY("drops-all", c) { c.assume(false); }

SIMTCHECK_PROPERTY("races", c) { race(); }

SIMTCHECK_PROPERTY("races-in-child", c) {
  if (fork() == 0) {
    race();
    _exit(0);
  }
  wait(nullptr);
}

// NOLINTNEXTLINE(bugprone-command-processor): that is what is tested.
SIMTCHECK_PROPERTY("races-in-program", c) { SIMTCHECK_EQUAL(std::system("\"$ENDINGS\" race"), 0); }

SIMTCHECK_PROPERTY("slow", c) { usleep(20'000); }

// BUG in the environment stands for a build with a fault.
SIMTCHECK_PROPERTY("fails-with-bug", c) {
  const size_t n = c.size("n", 0, 1000);
  SIMTCHECK_ASSERT(!std::getenv("BUG") || n < 50);
}

SIMTCHECK_PROPERTY("noncharacter", c) { SIMTCHECK_ASSERT(false, "\xef\xbf\xbf"); }

SIMTCHECK_PROPERTY("latin-1-field", c) { SIMTCHECK_ASSERT(c.size("l\xe4nge", 0, 100) < 50); }

SIMTCHECK_PROPERTY("attachments", c) {
  c.attach("输入.txt", "input");
  c.attach("输出.txt", "output");
  SIMTCHECK_ASSERT(false);
}

SIMTCHECK_PROPERTY("launches-after-a-handled-error", c) {
  using namespace simtcheck::device;
  SIMTCHECK_ASSERT(cudaSetDevice(99) != cudaSuccess);
  for_each(OnDevice<>{}, Range<1>{{0}, {5}}, Nothing{});
  for_each_team(OnDevice<>{}, TeamRange{2, 32}, Nothing{});
  SIMTCHECK_ASSERT(cudaGetLastError() == cudaErrorInvalidDevice);
}
