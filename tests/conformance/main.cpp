// Records what PTX instructions compute on a GPU, and checks the simulator against that. See README.md.
#include <fmt/format.h>

#include <cstdio>
#include <stdexcept>

#include "kernel.h"
#include "random_kernel.h"
#include "recording.h"
#include "run.h"

namespace conformance {
namespace {

constexpr std::string_view kUsage =
    R"(usage: conformance record SUITE [PART PARTS]   print a digest of each form's results
       conformance dump SUITE [PART PARTS]     print every value
       conformance ptx SUITE [PART PARTS]      print the kernels
       conformance check SUITE RECORDING       compare with the output of record or dump
SUITE is a .forms file, or random:N for the first N random kernels. PART counts from 0.)";

Suite load(const std::string& name) {
  constexpr std::string_view kRandom = "random:";
  if (!name.starts_with(kRandom)) return read_suite(name);
  // The optimiser changes the results of a few random kernels: see README.md.
  Suite suite{.optimised = false};
  const uint64_t count = std::stoul(name.substr(kRandom.size()));
  for (uint64_t seed = 0; seed < count; ++seed) suite.forms.push_back(random_kernel(seed));
  return suite;
}

void keep_part(std::vector<Form>& forms, size_t part, size_t parts) {
  if (part >= parts) throw std::runtime_error("PART must be less than PARTS");
  const auto boundary = [&](size_t index) {
    return forms.begin() + static_cast<ptrdiff_t>(forms.size() * index / parts);
  };
  forms = std::vector<Form>(boundary(part), boundary(part + 1));
}

int check(const Suite& suite, const Recording& recording) {
  size_t mismatches = 0;
  run_suite(suite, [&](const Form& form, const Results& results) {
    const std::string report = recording.mismatch(form, results);
    if (report.empty()) return;
    fmt::print("mismatch: {}\n{}", form.name, report);
    ++mismatches;
  });
  fmt::print("{} forms, {} mismatches\n", suite.forms.size(), mismatches);
  return mismatches == 0 && !suite.forms.empty() ? 0 : 1;
}

int run(const std::vector<std::string>& arguments) {
  if (arguments.size() == 3 && arguments[0] == "check") return check(load(arguments[1]), Recording(arguments[2]));
  if (arguments.size() != 2 && arguments.size() != 4) throw std::runtime_error(std::string(kUsage));
  const std::string& command = arguments[0];
  Suite suite = load(arguments[1]);
  if (arguments.size() == 4) keep_part(suite.forms, std::stoul(arguments[2]), std::stoul(arguments[3]));
  if (command == "ptx") {
    fmt::print("{}", module_text(suite.declarations, suite.forms));
  } else if (command == "record" || command == "dump") {
    run_suite(suite, [&](const Form& form, const Results& results) {
      fmt::print("{}\n", recorded_line(form, results, command == "dump"));
    });
  } else {
    throw std::runtime_error(std::string(kUsage));
  }
  return 0;
}

}  // namespace
}  // namespace conformance

int main(int argc, char** argv) {
  // A fault or a refusal may end the process at any form.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    return conformance::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
