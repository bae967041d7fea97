#pragma once

#include <string>
#include <vector>

#include "sim/base/finding.h"

namespace simtcheck::runner {

// The rules of a file, one a line, less blank lines and `#` comments. Errors name the file and the line.
std::vector<std::string> read_suppressions(const std::string& path);

// Adds a rule for each finding that the file has none for, and keeps what it holds.
void add_suppressions(const std::string& path, const std::vector<sim::Finding>& findings);

}  // namespace simtcheck::runner
