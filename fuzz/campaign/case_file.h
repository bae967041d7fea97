// A saved case. See docs/reference/files.md: every later release must read what this one writes.
#pragma once

#include <filesystem>
#include <string>

#include "fuzz/campaign/trial.h"

namespace simtcheck::fuzz {

struct CaseFile {
  std::string property;
  std::string input = "{}";                           // JSON.
  sim::Options options = default_case_options();      // The file keeps the schedule, the device and the checks.
  uint64_t schedule_version = sim::kScheduleVersion;  // As it was read, which may be one from a later release.
  Failure failure;  // The file keeps the headline of its message. The kind is empty if there is none.
  bool found_on_gpu = false;
  bool shrunk = false;

  Trial trial(Mode mode) const { return {property, mode, input, 0, 0, options}; }
};

// The checks, limits and device, where they are not the defaults, as a JSON object.
std::string chosen_options(const sim::Options& options);

std::string case_file_text(const CaseFile& file);
// Throws with the path and the field.
CaseFile read_case_file(const std::filesystem::path& path);

// The input for people to read, a field a line.
std::string input_text(const std::string& input);

}  // namespace simtcheck::fuzz
