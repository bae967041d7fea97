#include "fuzz/campaign/case_store.h"

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <set>
#include <utility>

#include "runner/files.h"

namespace simtcheck::fuzz {
namespace {

namespace fs = std::filesystem;

// The text with all but letters, digits and . _ - turned into dashes.
std::string file_name_for(std::string_view text) {
  constexpr size_t kLongest = 100;
  std::string name(text.substr(0, kLongest));
  std::ranges::replace_if(
      name, [](unsigned char c) { return !std::isalnum(c) && c != '.' && c != '_'; }, '-');
  return name;
}

// A name that is free, or whose file holds this very text.
fs::path path_for(const fs::path& folder, const CaseFile& file, const std::string& text) {
  boost::crc_32_type checksum;
  const std::string identity = file.property + ' ' + file.failure.where;
  checksum.process_bytes(identity.data(), identity.size());
  const std::string stem =
      fmt::format("{}-{}-{:08x}", file_name_for(file.property), file.failure.kind, checksum.checksum());
  fs::path path = folder / (stem + ".json");
  const auto is_taken = [&] {
    return fs::exists(path) &&
           (!fs::is_regular_file(path) || fs::file_size(path) != text.size() || runner::read_file(path) != text);
  };
  for (int number = 2; is_taken(); ++number) path = folder / fmt::format("{}-{}.json", stem, number);
  return path;
}

}  // namespace

std::vector<std::pair<fs::path, CaseFile>> saved_cases(const Plan& plan) {
  std::set<fs::path> paths;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(plan.out, no_folder)) {
    if (entry.path().extension() == ".json" && entry.path().filename() != kShardReport) paths.insert(entry.path());
  }
  std::vector<std::pair<fs::path, CaseFile>> cases;
  for (const fs::path& path : paths) {
    try {
      cases.emplace_back(path, read_case_file(path));
    } catch (const std::exception& error) {
      plan.listener.say(fmt::format("skipping {}", error.what()));
    }
  }
  std::ranges::stable_partition(cases, [](const auto& entry) { return entry.second.shrunk; });
  return cases;
}

void save(const Plan& plan, FailureGroup& group) {
  if (plan.out.empty()) return;
  const std::string text = case_file_text(group.evidence.file);
  try {
    const bool is_own = !group.path.empty() && !group.is_older_file;
    const fs::path path = is_own ? group.path : path_for(plan.out, group.evidence.file, text);
    const bool is_there = !is_own && fs::exists(path);
    if (!is_there) runner::write_file(path, text);
    if (!is_own) group.attached.clear();
    group.is_older_file = is_there;
    group.path = path;
    group.save_error.clear();
    save_attachments(plan, group);
  } catch (const std::exception& error) {
    group.save_error = error.what();
    plan.listener.say(fmt::format("{}\nTo replay the case, put this in a file:\n{}", error.what(), text));
  }
}

void save_attachments(const Plan& plan, FailureGroup& group) {
  try {
    for (const std::string& stale : std::exchange(group.attached, {})) fs::remove(stale);
    for (const auto& [name, content] : group.evidence.attachments) {
      // In a folder of its own, an attachment is never taken for a case.
      const fs::path folder = fs::path(group.path).replace_extension(".files");
      fs::path path = folder / file_name_for(name);
      for (int number = 2; std::ranges::count(group.attached, path.string()) != 0; ++number)
        path = folder / fmt::format("{}-{}", number, file_name_for(name));
      runner::write_file(path, content);
      group.attached.push_back(path);
    }
  } catch (const std::exception& error) {
    plan.listener.say(error.what());
  }
}

}  // namespace simtcheck::fuzz
