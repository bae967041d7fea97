// A branch on undefined data does no harm by itself if neither side touches what another thread could see. It only
// spoils the registers that either side writes.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/decode/code.h"

namespace simtcheck::sim {

// The steps between a branch and the first one that both its sides come to.
struct Detour {
  const Step* join = nullptr;
  std::vector<Register> written;
};

class Detours {
 public:
  // Null if either side may store beyond its thread, wait for another or leave the function.
  const Detour* from(const Step& branch);

 private:
  std::optional<Detour> trace(const Step& branch);
  bool is_quiet(const Step& step);

  std::unordered_map<const Step*, std::optional<Detour>> known_;
  std::unordered_map<const Routine*, bool> quiet_routines_;
};

}  // namespace simtcheck::sim
