// One allocation or variable: the unit of bounds checks and of shadow memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "sim/base/finding.h"
#include "sim/ptx/syntax.h"

namespace simtcheck::sim {

// State that a checker keeps with a region or a block, and that goes when its owner does.
struct Attachment {
  virtual ~Attachment() = default;
};

struct Region {
  uint64_t address = 0;  // In its own space.
  uint64_t size = 0;
  std::byte* data = nullptr;
  ptx::Space space = ptx::Space::global;
  std::string_view variable;  // Mangled. Empty for an allocation.
  HostSite allocated = HostSite::none;
  std::unique_ptr<Attachment> history;  // The race checker's.
};

}  // namespace simtcheck::sim
