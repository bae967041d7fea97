#include "fuzz/campaign/case_file.h"

#include "fuzz/campaign/json_reader.h"
#include "sim/journal/json.h"

namespace simtcheck::fuzz {
namespace {

constexpr uint64_t kFormat = 1;
constexpr std::array kFields{"format",  "property", "input",  "schedule", "options",
                             "failure", "backend",  "shrunk", "comment"};
constexpr std::array kSavedOptions{"checks", "strict", "kernels", "suppressions", "max_steps", "device"};

// Like dump(2), but what fits on a line stays on one, and so does a list of numbers.
std::string layout(const Json& json, size_t depth) {
  constexpr size_t kWidth = 90;
  if (!json.is_structured()) return json_dump(json);
  std::vector<std::string> parts;
  for (const auto& item : json.items())
    parts.push_back((json.is_object() ? json_dump(item.key()) + ": " : "") + layout(item.value(), depth + 1));
  const char open = json.is_object() ? '{' : '[';
  const char close = json.is_object() ? '}' : ']';
  std::string flat = fmt::format("{}{}{}", open, fmt::join(parts, ", "), close);
  if (flat.size() <= kWidth || (json.is_array() && !json.front().is_structured())) return flat;
  const std::string indent = '\n' + std::string(2 * depth + 2, ' ');
  return fmt::format("{}{}{}\n{}{}", open, indent, fmt::join(parts, ',' + indent), std::string(2 * depth, ' '), close);
}

template <size_t N>
void require_known(const JsonField& object, const std::array<const char*, N>& known) {
  for (const std::string& name : object.names()) {
    if (object.has(name) && std::ranges::find(known, name) == known.end())
      object[name].fail(fmt::format("unknown field; expected one of {}", fmt::join(known, ", ")));
  }
}

void read_schedule(const JsonField& field, CaseFile& file) {
  if (field.has("version")) file.schedule_version = field["version"].number();
  // Another version's fields may mean anything. Replay says so, and explores.
  if (file.schedule_version != sim::kScheduleVersion) return;
  Json schedule = field.object();
  schedule.erase("version");
  file.options.schedule = sim::from_json_text<sim::Schedule>(json_dump(schedule), "schedule");
  if (!file.options.schedule.forced.empty() && file.options.schedule.policy != sim::Policy::serial)
    field["forced"].fail("needs the policy \"serial\"");
}

CaseFile read_case(const JsonField& root) {
  root.require_format(kFormat);
  require_known(root, kFields);
  CaseFile file{root["property"].text(), json_dump(root["input"].object())};
  if (root.has("options")) {
    require_known(root["options"], kSavedOptions);
    file.options = sim::from_json_text<sim::Options>(json_dump(root["options"].object()), "options");
    if (!root["options"].has("max_steps")) file.options.max_steps = default_case_options().max_steps;
  }
  if (root.has("schedule")) read_schedule(root["schedule"], file);
  if (root.has("failure")) {
    const JsonField failure = root["failure"];
    const auto optional = [&](const char* name) { return failure.has(name) ? failure[name].text() : ""; };
    file.failure = {failure["kind"].text(), optional("where"), optional("message")};
  }
  if (root.has("backend")) {
    const std::string backend = root["backend"].text();
    if (backend != "sim" && backend != "gpu") root["backend"].fail(R"(expected "sim" or "gpu")");
    file.found_on_gpu = backend == "gpu";
  }
  file.shrunk = root.has("shrunk") && root["shrunk"].flag();
  return file;
}

}  // namespace

std::string case_file_text(const CaseFile& file) {
  Json json{{"format", kFormat}, {"property", file.property}, {"input", Json::parse(file.input)}};
  if (!file.found_on_gpu) {
    const Json options = Json::parse(sim::to_json_text(file.options));
    const Json defaults = Json::parse(sim::to_json_text(default_case_options()));
    json["schedule"] = {{"version", file.schedule_version}};
    for (const char* name : {"policy", "seed", "forced"}) json["schedule"][name] = options.at("schedule").at(name);
    for (const char* name : kSavedOptions) {
      if (options.at(name) != defaults.at(name)) json["options"][name] = options.at(name);
    }
  }
  json["failure"] = {{"kind", file.failure.kind}, {"where", file.failure.where}, {"message", file.failure.headline()}};
  json["backend"] = file.found_on_gpu ? "gpu" : "sim";
  json["shrunk"] = file.shrunk;
  return layout(json, 0) + '\n';
}

CaseFile read_case_file(const std::filesystem::path& path) { return read_json_file(path, read_case); }

std::string input_text(const std::string& input) {
  constexpr size_t kLongest = 600;
  const Json json = Json::parse(input);
  std::string text = json.empty() ? "input: none\n" : "input:\n";
  for (const auto& field : json.items()) {
    const std::string value = layout(field.value(), 1);
    text += fmt::format("  {} = {}{}\n", field.key(), value.substr(0, kLongest), value.size() > kLongest ? " ..." : "");
  }
  return text;
}

}  // namespace simtcheck::fuzz
