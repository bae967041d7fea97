// The verdict of a proof whose shards ran apart.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace simtcheck::runner {

struct MergedProof {
  std::string text;
  std::string json;
  int status = 0;
};

bool is_proof_report(const std::filesystem::path& path);

// Throws if they are not shards of one proof.
MergedProof merge_proofs(const std::set<std::filesystem::path>& paths);

}  // namespace simtcheck::runner
