// A proof's verdict in words.
#pragma once

#include "runner/proof.h"
#include "sim/text/text.h"

namespace simtcheck::runner {

using sim::counted;

std::string to_text(const Proof& proof, const sim::Options& options);
std::vector<std::string> assumptions_of(const Proof& proof, const sim::Options& options);
std::vector<std::string> doubts_of(const Proof& proof);
// Why it is undecided: those, and more.
std::vector<std::string> reasons_of(const Proof& proof);
// Those with the most alternatives first.
std::vector<Proof::Line> busiest_lines(const Proof& proof);
std::string progress_text(const Proof& proof, double seconds);

}  // namespace simtcheck::runner
