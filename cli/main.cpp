#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <iostream>
#include <map>
#include <optional>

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

// Counts a letter that is added, dropped or changed, or two that have swapped places.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      cost[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      cost[i][j] =
          std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

std::string suggestion(const std::string& word, const std::vector<std::string>& known) {
  const auto distance = [&](const std::string& name) { return name.starts_with(word) ? 0 : edit_distance(word, name); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  return nearest != known.end() && distance(*nearest) <= 1 + word.size() / 4 ? ". Did you mean " + *nearest + '?' : "";
}

// CLI11 names every word that it has left over, in the reverse order. Only the first is at fault.
std::optional<std::string> unknown_word(const CLI::App& app) {
  const bool has_command = !app.get_subcommands().empty() && app.remaining().empty();
  const CLI::App& command = has_command ? *app.get_subcommands().front() : app;
  const std::vector<std::string> left = command.remaining();
  if (left.empty() || left[0] == "--") return std::nullopt;
  const bool is_option = left[0].starts_with('-');
  if (!is_option && has_command) return std::nullopt;
  const std::string word = left[0].substr(0, left[0].find('='));
  std::vector<std::string> known;
  if (is_option) {
    for (const CLI::Option* option : command.get_options()) known.push_back(option->get_name());
  } else {
    for (const Command* other : Command::all()) known.emplace_back(other->name);
  }
  return fmt::format("{} has no {} {}{}\nRun with --help for more information.\n",
                     has_command ? "simtcheck " + command.get_name() : "simtcheck", is_option ? "option" : "command",
                     word, suggestion(word, known));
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
    if (const auto message = error.get_exit_code() != 0 ? unknown_word(app) : std::nullopt) {
      std::cerr << *message;
    } else if (app.exit(error) == 0) {
      return 0;
    }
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
