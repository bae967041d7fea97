// Shrinks a case's input, knowing nothing but its JSON. The property's draws move each proposal into range.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "runner/budget.h"

namespace simtcheck::fuzz {

// Runs a proposal. If it still fails in the same way, gives the input as the property drew it.
using TryInput = std::function<std::optional<std::string>(const std::string& input)>;

// Returns the simplest failing input that it reached. `try_input` spends the budget.
std::string shrink_input(const std::string& input, const TryInput& try_input, const runner::Budget& budget);

}  // namespace simtcheck::fuzz
