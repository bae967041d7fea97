#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <iostream>
#include <map>

#include "cli/command.h"
#include "runner/files.h"

namespace simtcheck::cli {
namespace {

// What `merge` writes may be one of its inputs, so it sees to this itself.
void forget_old_reports(const CLI::App& app) {
  for (const CLI::App* command : app.get_subcommands()) {
    for (const char* name : {"--json", "--junit", "--sarif", "--coverage"}) {
      const CLI::Option* option = command->get_option_no_throw(name);
      if (!option || command->get_name() == "merge") continue;
      for (const std::string& path : option->results()) runner::forget_report(path);
    }
  }
}

// A write to a closed stream must fail: it must not end the command, nor land in a file that took the stream's number.
void guard_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0) std::ignore = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (std::signal(SIGPIPE, [](int) {}) == SIG_IGN) std::signal(SIGPIPE, SIG_IGN);
}

int with_output_checked(int status) {
  if (std::cout.flush() && std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  std::cerr << "simtcheck: cannot write to standard output\n";
  return status != 0 ? status : kUsageError;
}

int dispatch(int argc, char** argv) {
  arguments().assign(argv, argv + argc);
  CLI::App app("Tests CUDA code on a deterministic simulator, with no GPU.", "simtcheck");
  app.set_version_flag("--version", "simtcheck " SIMTCHECK_VERSION);
  app.require_subcommand(0, 1);

  std::ranges::sort(Command::all(), {}, [](const Command* command) { return std::string_view(command->name); });
  std::map<const CLI::App*, Command::Action> actions;
  for (const Command* command : Command::all()) {
    CLI::App* options = app.add_subcommand(command->name, command->summary);
    actions[options] = command->declare(*options);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return 0;
    forget_old_reports(app);
    return kUsageError;
  } catch (const std::exception&) {
    forget_old_reports(app);
    throw;
  }
  forget_old_reports(app);
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return kUsageError;
  }
  return actions.at(app.get_subcommands().front())();
}

}  // namespace
}  // namespace simtcheck::cli

int main(int argc, char** argv) {
  simtcheck::cli::guard_standard_streams();
  try {
    return simtcheck::cli::with_output_checked(simtcheck::cli::dispatch(argc, argv));
  } catch (const std::exception& error) {
    std::cerr << "simtcheck: " << error.what() << '\n';
    return simtcheck::cli::kUsageError;
  }
}
