// One allocation or variable: the unit of bounds checks and of shadow memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "sim/base/attachment.h"
#include "sim/base/finding.h"
#include "sim/ptx/syntax.h"

namespace simtcheck::sim {

struct Region {
  uint64_t address = 0;  // In its own space.
  uint64_t size = 0;
  std::byte* data = nullptr;
  ptx::Space space = ptx::Space::global;
  std::string_view variable;  // Mangled. Empty for an allocation.
  HostSite allocated = HostSite::none;
  // Of shared memory.
  uint8_t rank = 0;                // Its block's, in the cluster.
  bool spans_blocks = false;       // Other blocks of the cluster may reach it.
  bool outlasts_barriers = false;  // They or the async proxy may, so a block barrier does not settle what came before.

  std::unique_ptr<Attachment> history;  // The race checker's.
  std::unique_ptr<Attachment> stores;   // The memory model's.

  bool is_block_local() const { return space == ptx::Space::shared && !spans_blocks; }
  // False for what only one thread sees, or none writes.
  bool has_several_users() const { return space == ptx::Space::shared || space == ptx::Space::global; }
};

// Fills the finding's `variable`, `memory` and `allocated`. An `element` size other than 0 adds the index.
void describe_memory(Finding& finding, const Region& region, uint64_t offset, uint64_t element = 0);

}  // namespace simtcheck::sim
