// Counts the visits to each index of a box, on the device or the host, and judges them.
#pragma once

#include <optional>
#include <span>

#include "simtcheck/model/exactly_once.h"
#include "simtcheck/model/pictures.h"
#include "tiling_cases.h"

namespace simtcheck::tiling {

// Zeroed words, where the executor can reach them.
class Words {
 public:
  Words(size_t count, bool on_host) : host_(count) {
    if (!on_host) device_.emplace(host_);
  }

  uint32_t* data() { return device_ ? device_->data() : host_.data(); }
  std::vector<uint32_t> read() const { return device_ ? device_->read() : host_; }

 private:
  std::vector<uint32_t> host_;
  std::optional<Buffer<uint32_t>> device_;
};

// One counter for each index, dimension 0 fastest, and a last one for every index outside the box.
template <int Rank>
struct CountVisit {
  // Returns the counter's number.
  __host__ __device__ int operator()(const device::Index<Rank>& index) const {
    int cell = 0, span = 1;
    bool inside = true;
    for (int d = 0; d < Rank; ++d) {
      const uint64_t offset = index[d] - box.begin[d], extent = box.end[d] - box.begin[d];
      inside &= offset < extent;
      cell += static_cast<int>(inside ? offset : 0) * span;
      span *= static_cast<int>(extent);
    }
    if (!inside) cell = span;
#ifdef __CUDA_ARCH__
    atomicAdd(visits + cell, 1);
#else
    __atomic_fetch_add(visits + cell, 1, __ATOMIC_RELAXED);
#endif
    return cell;
  }

  device::Range<Rank> box;
  uint32_t* visits;
};

inline void check_visits(Case& c, std::span<const uint32_t> counters, const Shape& extents, const Shape& tile) {
  const std::span<const uint32_t> visits = counters.first(counters.size() - 1);
  const std::optional<std::string> miscounted = model::check_exactly_once(visits);
  if (miscounted && visits.size() <= model::kMaxCells) {
    c.attach("coverage.svg", model::draw_coverage("Visits to each index", extents, tile, visits));
  }
  SIMTCHECK_MATCHES(miscounted, "indices of ", extents, " under the tile ", tile);
  SIMTCHECK_EQUAL(counters.back(), 0, "visits outside the range");
}

}  // namespace simtcheck::tiling
