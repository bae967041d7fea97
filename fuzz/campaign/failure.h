// Failures from what the simulator, a property or the operating system had to say.
#pragma once

#include "fuzz/campaign/suite_process.h"
#include "fuzz/campaign/trial.h"

namespace simtcheck::fuzz {

Failure failure_of(const sim::Finding& finding);
Failure failure_of(const sim::Refusal& refusal);
Failure failure_of(const SuiteProcess::Ended& ended);
// From a check, which may have no file.
Failure failure_of(const std::string& kind, const std::string& message, const sim::SourceLine& at,
                   const std::string& code);

// The whole report of `main`, then the headlines of the verdict's other failures.
std::string describe(const Verdict& verdict, const Failure& main);

}  // namespace simtcheck::fuzz
