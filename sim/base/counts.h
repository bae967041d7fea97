#pragma once

#include <array>

#include "simtcheck/counts.h"

namespace simtcheck::sim {

struct NamedCount {
  const char* name;  // As stored in JSON.
  uint64_t Counts::*member;
};

constexpr std::array<NamedCount, 8> kCounts{{{"instructions", &Counts::instructions},
                                             {"idle_lanes", &Counts::idle_lanes},
                                             {"shared_requests", &Counts::shared_requests},
                                             {"bank_conflicts", &Counts::bank_conflicts},
                                             {"global_requests", &Counts::global_requests},
                                             {"global_sectors", &Counts::global_sectors},
                                             {"lane_loads", &Counts::lane_loads},
                                             {"lane_stores", &Counts::lane_stores}}};
static_assert(sizeof(Counts) == kCounts.size() * sizeof(uint64_t));

inline void add(Counts& sum, const Counts& more) {
  for (const NamedCount& count : kCounts) sum.*count.member += more.*count.member;
}

}  // namespace simtcheck::sim
