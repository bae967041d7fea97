#include "runner/schedule_file.h"

#include <fmt/format.h>

#include "runner/files.h"
#include "sim/journal/json.h"

namespace simtcheck::runner {

std::string schedule_file_text(const sim::Schedule& schedule) {
  return sim::to_json_text(sim::SavedSchedule{schedule.version, schedule}) + '\n';
}

sim::Schedule read_schedule_file(const std::string& path) {
  sim::SavedSchedule saved;
  parse_file(path, [&](const std::string& text) {
    saved = sim::from_json_text<sim::SavedSchedule>(text);
    if (sim::is_followed(saved.version)) return;
    throw std::invalid_argument(
        fmt::format("version: it is {}, and this simtcheck follows schedules of versions 1 to {}", saved.version,
                    sim::kScheduleVersion));
  });
  saved.schedule.version = saved.version;
  return saved.schedule;
}

}  // namespace simtcheck::runner
