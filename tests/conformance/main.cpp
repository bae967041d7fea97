// Records what PTX instructions compute on a GPU, and checks the simulator against that. See README.md.
#include <fmt/format.h>

#include <cstdio>
#include <map>
#include <stdexcept>

#include "kernel.h"
#include "random_kernel.h"
#include "recording.h"
#include "run.h"
#include "units/unit.h"

namespace conformance {
namespace {

constexpr std::string_view kUsage =
    R"(usage: conformance record SUITE [PART PARTS]   print a digest of each form's results
       conformance dump SUITE [PART PARTS]     print every value
       conformance ptx SUITE [PART PARTS]      print the kernels
       conformance check SUITE RECORDING       compare with the output of record or dump
SUITE is a .forms file, or random:N for the first N random kernels. PART counts from 0.
It may also be wgmma, tensor-map or texture, but not with `ptx` or PART.)";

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

using Listener = std::function<void(const Form&, const Results&)>;

void run_named(const std::string& name, size_t part, size_t parts, const Listener& listener) {
  const std::map<std::string, void (*)(const Report&)> units = {
      {"wgmma", run_warpgroup_forms}, {"tensor-map", run_tensor_map_forms}, {"texture", run_texture_forms}};
  if (const auto unit = units.find(name); unit != units.end()) {
    return unit->second([&](const std::string& form, const Words& words) {
      listener({.name = form, .settings = {.cases = static_cast<uint32_t>(words.size())}},
               {words.begin(), words.end()});
    });
  }
  Suite suite = load(name);
  keep_part(suite.forms, part, parts);
  run_suite(suite, listener);
}

int check(const std::string& suite, const Recording& recording) {
  size_t forms = 0;
  size_t mismatches = 0;
  run_named(suite, 0, 1, [&](const Form& form, const Results& results) {
    ++forms;
    const std::string report = recording.mismatch(form, results);
    if (report.empty()) return;
    fmt::print("mismatch: {}\n{}", form.name, report);
    ++mismatches;
  });
  fmt::print("{} forms, {} mismatches\n", forms, mismatches);
  return mismatches == 0 && forms != 0 ? 0 : 1;
}

int run(const std::vector<std::string>& arguments) {
  if (arguments.size() == 3 && arguments[0] == "check") return check(arguments[1], Recording(arguments[2]));
  if (arguments.size() != 2 && arguments.size() != 4) throw std::runtime_error(std::string(kUsage));
  const std::string& command = arguments[0];
  const size_t part = arguments.size() == 4 ? std::stoul(arguments[2]) : 0;
  const size_t parts = arguments.size() == 4 ? std::stoul(arguments[3]) : 1;
  if (command == "ptx") {
    Suite suite = load(arguments[1]);
    keep_part(suite.forms, part, parts);
    fmt::print("{}", module_text(suite.declarations, suite.forms));
  } else if (command == "record" || command == "dump") {
    run_named(arguments[1], part, parts, [&](const Form& form, const Results& results) {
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
