// for_each_team(executor, teams, functor) calls functor(team) on every member of every team.
//
// On the device a team is one block. On the host every team has one member, so a functor that asks team.size() runs
// unchanged on both.
// Refuses: a team size of 0 or above the launch bound, more than 2^31 - 1 teams on the device, and a functor that
//   holds a view of memory which the executor cannot reach.
#pragma once

#include "simtcheck/device/block_reduce.cuh"
#include "simtcheck/device/detail/launch.cuh"
#include "simtcheck/device/executors.cuh"

namespace simtcheck::device {

struct TeamRange {
  uint64_t league_size = 0;
  unsigned team_size = 128;  // Any number, not only whole warps.
};

// One member's handle on its team.
class Team {
 public:
  __host__ __device__ Team(uint64_t league_rank, unsigned rank, unsigned size)
      : league_rank_(league_rank), rank_(rank), size_(size) {}

  __host__ __device__ uint64_t league_rank() const { return league_rank_; }
  __host__ __device__ unsigned rank() const { return rank_; }
  __host__ __device__ unsigned size() const { return size_; }

  // Member t of T visits the indices numbered t, t + T, ..., dimension 0 fastest. No barrier follows. Device code
  // cannot refuse, so here a box with end < begin is empty.
#pragma nv_exec_check_disable
  template <int Rank, class Functor>
  __host__ __device__ void for_each(const Range<Rank>& box, const Functor& functor) const {
    uint64_t indices = 1;
    for (int d = 0; d < Rank; ++d) indices *= box.end[d] > box.begin[d] ? box.end[d] - box.begin[d] : 0;
    if (rank_ >= indices) return;
    const unsigned stride = size_;
    detail::stride_through(box, rank_, stride, detail::ceil_div(indices - rank_, stride), functor);
  }

  // Every member must call. It orders the members' earlier accesses before their later ones.
  __host__ __device__ void barrier() const {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
  }

  // Every member must call, and all get the same bits.
  template <class T, class Op = Sum>
  __host__ __device__ T reduce(const T& value, [[maybe_unused]] Op op = {}) const {
#ifdef __CUDA_ARCH__
    __shared__ BlockReduceStorage<T> storage;
    return block_all_reduce(value, op, storage);
#else
    return value;
#endif
  }

 private:
  uint64_t league_rank_;
  unsigned rank_, size_;
};

namespace detail {

template <unsigned LaunchBound, class Functor>
__global__ void __launch_bounds__(LaunchBound) team_kernel(const Functor functor) {
  functor(Team(blockIdx.x, threadIdx.x, blockDim.x));
}

}  // namespace detail

template <unsigned LaunchBound, class Functor>
void for_each_team(OnDevice<LaunchBound> executor, TeamRange teams, const Functor& functor) {
  const detail::Arguments arguments("for_each_team");
  arguments.require_between("team_size", teams.team_size, 1, LaunchBound);
  arguments.require_between("league_size", teams.league_size, 0, detail::kMaxGridBlocks);
  detail::require_reachable(arguments, functor, Space::host);
  if (teams.league_size == 0) return;
  detail::launch("for_each_team: launch", detail::team_kernel<LaunchBound, Functor>,
                 {static_cast<unsigned>(teams.league_size), static_cast<unsigned>(teams.team_size)}, executor.stream,
                 functor);
}

template <class Functor>
void for_each_team(HostThreads executor, TeamRange teams, const Functor& functor) {
  const detail::Arguments arguments("for_each_team");
  arguments.require_between("team_size", teams.team_size, 1, detail::kMaxBlockThreads);
  detail::require_reachable(arguments, functor, Space::device);
  detail::run_shares(detail::checked_shares(arguments, executor, teams.league_size), teams.league_size,
                     [&](unsigned, uint64_t first, uint64_t count) {
                       for (uint64_t team = first; team < first + count; ++team) functor(Team(team, 0, 1));
                     });
}

}  // namespace simtcheck::device
