#pragma once

#include <string>
#include <vector>

namespace simtcheck::runner {

// The rules of a file, one a line, less blank lines and `#` comments. Errors name the file and the line.
std::vector<std::string> read_suppressions(const std::string& path);

}  // namespace simtcheck::runner
