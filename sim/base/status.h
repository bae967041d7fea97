// The exit statuses that are simtcheck's own.
#pragma once

namespace simtcheck {

constexpr int kFindingStatus = 66;
constexpr int kUndecidedStatus = 124;
constexpr int kRefusedStatus = 125;

}  // namespace simtcheck
