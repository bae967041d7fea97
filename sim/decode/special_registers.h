#pragma once

#include <optional>
#include <string_view>

#include "sim/decode/code.h"

namespace simtcheck::sim {

struct SpecialRegister {
  Special holds = Special::constant;
  Bank depends_on = kLaunchBank;  // kFrameBank for a clock.
  Width width = Width::word;
  uint64_t immediate = 0;
};

std::optional<SpecialRegister> find_special_register(std::string_view name);

}  // namespace simtcheck::sim
