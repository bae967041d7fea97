#include "cli/suite_options.h"

#include <CLI/CLI.hpp>

#include "runner/installation.h"

namespace simtcheck::cli {

namespace fs = std::filesystem;

fuzz::Suite SuiteChoice::resolve() const {
  fuzz::Suite suite{path, backend == "gpu"};
  if (path.empty()) {
    suite.program = runner::command_folder() / "simtcheck-properties";
    if (!fs::exists(suite.program))
      throw std::runtime_error("the built-in suite is not at " + suite.program.string() +
                               "; name a suite with --suite");
  }
  if (!suite.on_gpu) suite.environment = runner::simulator_environment();
  // The simulator proves its hangs, so there the watchdog is only for the host's code.
  suite.watchdog_seconds = watchdog_seconds > 0 ? watchdog_seconds : suite.on_gpu ? 20 : 300;
  return suite;
}

void add_suite_options(CLI::App& command, SuiteChoice& choice) {
  command.add_option("--suite", choice.path, "A program built by simtcheck_add_suite; by default the built-in one")
      ->type_name("FILE")
      ->envname("SIMTCHECK_SUITE");
  command.add_option("--backend", choice.backend, "Where kernels run; by default the simulator")
      ->type_name("")
      ->check(CLI::IsMember({"sim", "gpu"}));
  command
      .add_option("--watchdog", choice.watchdog_seconds, "Fail a case that takes longer (default 300, or 20 on a GPU)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.001, 1e9).description(""));
}

}  // namespace simtcheck::cli
