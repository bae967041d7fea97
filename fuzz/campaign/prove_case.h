// One case under every schedule.
#pragma once

#include "fuzz/campaign/worker.h"
#include "runner/proof.h"

namespace simtcheck::fuzz {

struct CaseProof {
  runner::Proof proof;
  Trial trial;  // If it failed, the run that did, and its verdict.
  Verdict verdict;
};

CaseProof prove_case(Worker& worker, Trial trial, double seconds);

}  // namespace simtcheck::fuzz
