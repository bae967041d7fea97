#include "sim/text/patterns.h"

#include <fnmatch.h>

#include <filesystem>

#include "sim/base/names.h"

namespace simtcheck::sim {

bool path_matches(const std::string& glob, const std::string& file) {
  const std::string path = std::filesystem::path(file).lexically_normal();
  const std::string tidy = std::filesystem::path(glob).lexically_normal();
  return !path.empty() &&
         (fnmatch(tidy.c_str(), path.c_str(), 0) == 0 || fnmatch(("*/" + tidy).c_str(), path.c_str(), 0) == 0);
}

bool any_frame_matches(const std::string& glob, const SourceLine& source) {
  const auto matches = [&](const auto& frame) {
    return (!frame.function.empty() && name_matches(glob, frame.function)) ||
           (!frame.file.empty() &&
            (path_matches(glob, frame.file) || path_matches(glob, frame.file + ':' + std::to_string(frame.line))));
  };
  return matches(source) ||
         std::ranges::any_of(source.stack, [&](const StackFrame& frame) { return !frame.is_guess && matches(frame); });
}

}  // namespace simtcheck::sim
