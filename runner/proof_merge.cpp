#include "runner/proof_merge.h"

#include <fmt/ranges.h>

#include "runner/json_file.h"
#include "runner/proof_text.h"
#include "sim/base/status.h"

namespace simtcheck::runner {
namespace {

struct Part {
  Json json;
  Shard shard;
  std::string subject;
  bool is_clean = false;
  bool has_failed = false;
  uint64_t executions = 0;
  std::vector<std::string> reasons;
  std::set<std::string> assumptions;
};

Part read_part(const std::filesystem::path& path) {
  Part part;
  read_json_file(path, [&](const JsonField& root) {
    require_format(root, 1);
    const JsonField shard = root["shard"];
    part = {root.object(),
            {shard["index"].number(), shard["count"].number()},
            shard["of"].text(),
            shard["is_clean"].flag(),
            root["verdict"].text() == "failed",
            root["executions"].number()};
    if (!part.shard.valid()) shard.fail(Shard::kRule);
    for (const JsonField& reason : root["reasons"].items()) part.reasons.push_back(reason.text());
    for (const JsonField& assumption : root["assumptions"].items()) part.assumptions.insert(assumption.text());
  });
  return part;
}

// Of two attempts at one shard, the one that failed, or else the one that finished.
std::map<uint64_t, Part> read_parts(const std::set<std::filesystem::path>& paths) {
  std::map<uint64_t, Part> parts;
  for (const std::filesystem::path& path : paths) {
    Part part = read_part(path);
    if (const Part& first = parts.empty() ? part : parts.begin()->second;
        first.subject != part.subject || first.shard.count != part.shard.count) {
      throw std::invalid_argument(
          fmt::format("{} and {} are not of one proof: their programs, options or numbers of shards differ",
                      paths.begin()->string(), path.string()));
    }
    const auto [held, is_new] = parts.try_emplace(part.shard.index % part.shard.count, part);
    if (std::pair(part.has_failed, part.is_clean) > std::pair(held->second.has_failed, held->second.is_clean))
      held->second = std::move(part);
  }
  return parts;
}

}  // namespace

bool is_proof_report(const std::filesystem::path& path) {
  bool has_verdict = false;
  read_json_file(path, [&](const JsonField& root) { has_verdict = root.has("verdict") && root.has("executions"); });
  return has_verdict;
}

MergedProof merge_proofs(const std::set<std::filesystem::path>& paths) {
  const std::map<uint64_t, Part> parts = read_parts(paths);
  const Part* shown = &parts.begin()->second;
  const uint64_t count = shown->shard.count;
  uint64_t executions = 0;
  std::vector<std::string> reasons;
  std::set<std::string> assumptions;
  for (uint64_t index = 0; index < count; ++index) {
    const std::string label = fmt::format("shard {}/{}: ", index, count);
    if (!parts.contains(index)) {
      reasons.push_back(label + "no report");
      continue;
    }
    const Part& part = parts.at(index);
    executions += part.executions;
    assumptions.insert(part.assumptions.begin(), part.assumptions.end());
    if (part.has_failed && !shown->has_failed) shown = &part;
    if (!part.is_clean) reasons.push_back(label + (part.reasons.empty() ? "it did not finish" : part.reasons.front()));
  }

  Json json = shown->json;
  const char* verdict = shown->has_failed ? "failed" : reasons.empty() ? "proved" : "undecided";
  json.update({{"verdict", verdict}, {"executions", executions}, {"reasons", reasons}, {"assumptions", assumptions}});
  json.erase("abandoned");
  json["shard"].update({{"index", 0}, {"count", 1}, {"is_clean", reasons.empty()}});
  MergedProof whole{fmt::format("simtcheck: {} after {} in {}\n", verdict, counted(executions, "execution"),
                                counted(parts.size(), "shard")),
                    sim::json_dump(json, 2) + '\n'};
  if (shown->has_failed) {
    whole.text += fmt::format("replay: {}\n", json.value("replay", ""));
    whole.status = 1;
  } else if (reasons.empty()) {
    whole.text += fmt::format("  It assumes:\n  - {}\n", fmt::join(assumptions, "\n  - "));
  } else {
    whole.text += fmt::format("  - {}\n", fmt::join(reasons, "\n  - "));
    whole.status = kUndecidedStatus;
  }
  return whole;
}

}  // namespace simtcheck::runner
