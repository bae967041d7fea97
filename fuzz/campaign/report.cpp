#include "fuzz/campaign/report.h"

#include <fmt/format.h>

#include <tuple>

namespace simtcheck::fuzz {
namespace {

std::vector<std::string> property_names(const Report& report) {
  std::vector<std::string> names(report.properties.size());
  std::ranges::transform(report.properties, names.begin(), &PropertyReport::name);
  return names;
}

const char* first_difference(const Report& a, const Report& b) {
  if (a.seed != b.seed) return "seed";
  if (a.shard.count != b.shard.count) return "shard.count";
  if (a.planned_cases != b.planned_cases) return "planned_cases";
  if (a.on_gpu != b.on_gpu) return "backend";
  if (a.proves != b.proves) return "prove";
  if (a.build != b.build) return "build";
  if (a.options != b.options) return "options";
  return property_names(a) != property_names(b) ? "properties" : nullptr;
}

// Of two attempts at one shard, the one that failed, or else the one that got further.
auto progress(const Report& report) {
  uint64_t cases = 0;
  for (const PropertyReport& property : report.properties) cases += property.cases;
  return std::tuple(report.failed(), report.unfinished.empty(), cases);
}

void add(PropertyReport& sum, const PropertyReport& part, const std::string& label) {
  sum.cases += part.cases;
  sum.dropped += part.dropped;
  sum.proved += part.proved;
  sum.executions += part.executions;
  sum.doubts.insert(part.doubts.begin(), part.doubts.end());
  sum.indices = std::max(sum.indices, part.indices);
  sum.next_index = std::min(sum.next_index, part.next_index);
  for (const auto& [name, count] : part.classes) sum.classes[name] += count;
  for (const auto& [name, counts] : part.sizes) {
    for (size_t i = 0; i < counts.size(); ++i) sum.sizes[name].at(i) += counts.at(i);
  }
  if (!part.unfinished.empty()) sum.unfinished += (sum.unfinished.empty() ? "" : "; ") + label + part.unfinished;
  for (const FailureGroup& group : part.groups) {
    FailureGroup* known = sum.group_of(group.evidence.file.failure);
    if (!known) {
      sum.groups.push_back(group);
      continue;
    }
    const uint64_t count = known->count + group.count;
    if (group.first_index.value_or(UINT64_MAX) < known->first_index.value_or(UINT64_MAX)) *known = group;
    known->count = count;
  }
  sum.sort_groups();
}

}  // namespace

uint64_t PropertyReport::failures() const {
  uint64_t sum = 0;
  for (const FailureGroup& group : groups) sum += std::max<uint64_t>(group.count, 1);
  return sum;
}

FailureGroup* PropertyReport::group_of(const Failure& failure) {
  const auto found = std::ranges::find_if(
      groups, [&](const FailureGroup& group) { return group.evidence.file.failure.same_as(failure); });
  return found == groups.end() ? nullptr : &*found;
}

void PropertyReport::sort_groups() {
  std::ranges::stable_sort(groups, {},
                           [](const FailureGroup& group) { return group.first_index.value_or(UINT64_MAX); });
}

void Scrutiny::add(const Scrutiny& more) {
  launches += more.launches;
  checked_launches += more.checked_launches;
  notes += more.notes;
  library_suppressions += more.library_suppressions;
  for (const auto& [rule, count] : more.suppressions) suppressions[rule] += count;
}

void Report::doubt_if_unchecked() {
  if (shard.count == 1 && !on_gpu && scrutiny.checked_launches == 0 && has_option("kernels"))
    unfinished.emplace_back("no kernel that ran matches --kernels, so nothing was checked");
}

uint64_t Report::unproved() const {
  uint64_t cases = 0;
  for (const PropertyReport& property : properties) cases += proves ? property.cases - property.proved : 0;
  return cases;
}

bool Report::failed() const {
  return std::ranges::any_of(
      properties, [&](const PropertyReport& property) { return !property.groups.empty() || ran_nothing(property); });
}

Report merge(const std::vector<std::pair<std::string, Report>>& named_reports) {
  const auto& [first_name, first] = named_reports.at(0);
  std::map<uint64_t, const Report*> shards;
  for (const auto& [name, report] : named_reports) {
    if (const char* field = first_difference(first, report))
      throw std::invalid_argument(
          fmt::format("{} and {} are not of one campaign: they differ in {}", first_name, name, field));
    const Report*& held = shards[report.shard.index % report.shard.count];
    if (!held || progress(report) > progress(*held)) held = &report;
  }

  Report whole{first.suite, first.on_gpu, first.seed, first.planned_cases};
  whole.proves = first.proves;
  whole.build = first.build;
  whole.options = first.options;
  for (const std::string& name : property_names(first)) whole.properties.push_back({name});
  for (uint64_t index = 0; index < first.shard.count; ++index) {
    if (!shards.contains(index)) {
      const std::string alias = index == 0 ? fmt::format(" (or {0}/{0})", first.shard.count) : "";
      whole.unfinished.push_back(fmt::format("shard {}/{}{}: no report", index, first.shard.count, alias));
      continue;
    }
    const Report& part = *shards.at(index);
    const std::string label =
        part.shard.count == 1 ? "" : fmt::format("shard {}/{}: ", part.shard.index, part.shard.count);
    whole.scrutiny.add(part.scrutiny);
    for (const std::string& undone : part.unfinished) whole.unfinished.push_back(label + undone);
    for (size_t i = 0; i < whole.properties.size(); ++i) add(whole.properties[i], part.properties[i], label);
  }
  for (PropertyReport& property : whole.properties) {
    if (shards.size() < first.shard.count) property.next_index = 0;
    if (property.cases == 0 && shards.size() < first.shard.count) property.unfinished = "its shards gave no report";
  }
  if (first.shard.count > 1) whole.doubt_if_unchecked();
  return whole;
}

}  // namespace simtcheck::fuzz
