// Runs a saved case again.
#pragma once

#include "fuzz/campaign/case_file.h"
#include "fuzz/campaign/worker.h"
#include "runner/budget.h"

namespace simtcheck::fuzz {

struct Replay {
  Trial trial;         // The last one, which is the one that failed if any did.
  Verdict verdict;     // Its outcome has the choices that were made, if they were forced.
  std::string misfit;  // Why the stored schedule says nothing about this code. Empty if it fits.
  uint64_t runs = 0;

  // The recorded failure if it is there, or else the first; or null.
  const Failure* failure(const CaseFile& file) const;
  // The forced choices of the last run, if it had a list of them.
  std::string story() const;
};

// Runs the stored schedule and, if that passes, others while `exploration` lasts: changed code may fail in another
// order. Throws BadInput.
Replay replay(Worker& worker, const CaseFile& file, runner::Budget exploration);

}  // namespace simtcheck::fuzz
