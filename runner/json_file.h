// JSON files that the command stores, and that people may have edited since.
#pragma once

#include <filesystem>
#include <functional>

#include "sim/journal/json_reader.h"

namespace simtcheck::runner {

using Json = nlohmann::ordered_json;
using JsonField = sim::JsonField<Json>;

// Parses a file and gives its root to `read`. Errors begin with the file's name.
void read_json_file(const std::filesystem::path& path, const std::function<void(const JsonField&)>& read);

// Fails unless the root's "format" is from 1 to `newest`.
void require_format(const JsonField& root, uint64_t newest);

}  // namespace simtcheck::runner
