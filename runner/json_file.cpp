#include "runner/json_file.h"

#include "runner/files.h"

namespace simtcheck::runner {
namespace {

// Copying or printing a value takes stack for each level. This pass keeps no values, because with a callback the parser
// takes quadratic time over a list of those that it keeps.
void require_shallow(const std::string& text) {
  const auto measure = [](int depth, Json::parse_event_t event, Json&) {
    const bool opens = event == Json::parse_event_t::object_start || event == Json::parse_event_t::array_start;
    if (opens && depth >= sim::kMaxJsonDepth)
      throw std::invalid_argument(fmt::format("nested more than {} deep", sim::kMaxJsonDepth));
    return false;
  };
  std::ignore = Json::parse(text, measure, false, true);
}

}  // namespace

void read_json_file(const std::filesystem::path& path, const std::function<void(const JsonField&)>& read) {
  parse_file(path, [&](const std::string& text) {
    require_shallow(text);
    sim::read_json<Json>(text, "", read);
  });
}

void require_format(const JsonField& root, uint64_t newest) {
  const JsonField format = root["format"];
  if (format.number() > newest)
    format.fail(fmt::format("{} is from a newer simtcheck; this one reads format {}", format.number(), newest));
  if (format.number() == 0) format.fail(fmt::format("expected {}", newest));
}

}  // namespace simtcheck::runner
