// The folder in which a campaign keeps its failing cases.
#pragma once

#include "fuzz/campaign/campaign.h"

namespace simtcheck::fuzz {

// The name under which a shard leaves its report there.
constexpr const char* kShardReport = "report.json";

// The case files in the plan's folder, the shrunk ones first and then by name. It tells the listener of those that it
// cannot read.
std::vector<std::pair<std::filesystem::path, CaseFile>> saved_cases(const Plan& plan);

// Writes the group's case file and attachments, over those that this campaign wrote for it and no others. If the disk
// refuses, the listener gets the file's text instead.
void save(const Plan& plan, FailureGroup& group);
void save_attachments(const Plan& plan, FailureGroup& group);

}  // namespace simtcheck::fuzz
