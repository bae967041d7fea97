#include "cli/simulator_options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "runner/suppression_file.h"
#include "sim/base/names.h"

namespace simtcheck::cli {
namespace {

constexpr const char* kGroup = "Simulator";

CLI::Option* add_text(CLI::App& command, const std::string& name, const std::string& type,
                      const std::function<void(const std::string&)>& take, const std::string& help) {
  return command.add_option_function<std::string>(name, take, help)->type_name(type);
}

template <class Number>
CLI::Option* add_bounded(CLI::App& command, const std::string& name, Number& value, const std::string& help,
                         Number least, Number most = std::numeric_limits<Number>::max()) {
  const auto take = [=, &value](const std::string& text) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || *end != '\0' || value < least || value > most)
      throw CLI::ValidationError(name, fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
  };
  return add_text(command, name, "N", take, help)->default_str(value < least ? "" : std::to_string(value));
}

template <class Enum>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Enum& value, const std::string& help) {
  const auto names = spellings(value);
  const auto take = [&value](const std::string& text) { value = sim::named<Enum>(text).value_or(value); };
  return add_text(command, name, "", take, help)
      ->check(CLI::IsMember(std::vector<std::string>(names.begin(), names.end())));
}

}  // namespace

CLI::Option* add_number(CLI::App& command, const std::string& name, uint64_t& value, const std::string& help,
                        uint64_t least, uint64_t most) {
  return add_bounded(command, name, value, help, least, most);
}

CLI::Option* add_shard(CLI::App& command, runner::Shard& shard, const std::string& help) {
  const auto take = [&shard](const std::string& text) {
    const char* end = text.data() + text.size();
    const auto index = std::from_chars(text.data(), end, shard.index);
    const bool has_index = index.ec == std::errc{} && *index.ptr == '/';
    const auto count = has_index ? std::from_chars(index.ptr + 1, end, shard.count) : index;
    if (!has_index || count.ec != std::errc{} || count.ptr != end || !shard.valid())
      throw CLI::ValidationError("--shard", runner::Shard::kRule);
  };
  return add_text(command, "--shard", "I/N", take, help);
}

CLI::Option* add_program(CLI::App& command, std::vector<std::string>& words) {
  // CLI11 would read a word such as [a,b] as a list, so it only has the say where there is no `--`.
  const auto take = [&words](const std::vector<std::string>& parsed) {
    const auto separator = std::ranges::find(arguments(), "--");
    const bool leads = arguments().end() - separator > 1 && separator[1] == parsed.at(0);
    words = leads ? std::vector(separator + 1, arguments().end()) : parsed;
  };
  command.positionals_at_end();
  return command
      .add_option_function<std::vector<std::string>>("program", take, "The program and its arguments, after --")
      ->type_name("");
}

void add_simulator_options(CLI::App& command, sim::Options& options) {
  add_number(command, "--seed", options.schedule.seed, "Decides the schedule, and the garbage in fresh memory");
  const auto set_checks = [&options](const std::string& text) { options.checks = text == "all"; };
  const auto add_rules = [&options](const std::vector<std::string>& paths) {
    for (const std::string& path : paths)
      std::ranges::move(runner::read_suppressions(path), std::back_inserter(options.suppressions));
    return true;
  };
  sim::DeviceShape& device = options.device;
  for (CLI::Option* option : {
           add_text(command, "--checks", "", set_checks, "With none, only faults and hangs are findings")
               ->check(CLI::IsMember({"all", "none"})),
           command.add_flag("--strict", options.strict,
                            "Count notes as findings, and excuse nothing in CUDA's libraries"),
           command.add_flag("--leak-check", options.leak_check, "Report device memory that is never freed"),
           command.add_option("--kernels", options.kernels, "Check only the kernels whose name matches")
               ->type_name("GLOB"),
           command
               .add_option("--suppressions", CLI::callback_t(add_rules),
                           "Hide the findings that its rules match; may be repeated")
               ->type_name("FILE")
               ->take_all(),
           add_number(command, "--error-limit", options.error_limit, "Only count the findings after this many", 1),
           command.add_flag("--zero-memory", options.zero_memory,
                            "Fill fresh device memory with zeros, and not with garbage"),
           add_choice(command, "--policy", options.schedule.policy, "How warps take turns; by default the seed picks"),
           add_bounded(command, "--schedule-version", options.schedule.version,
                       "To repeat an older seed: 1 is release 0.1.0's", 1U, sim::kScheduleVersion),
           add_choice(command, "--launch-order", device.launch_order, "The order in which a kernel's blocks start"),
           add_bounded(command, "--devices", device.devices, "How many GPUs there are", 1U, sim::kMaxDevices),
           add_bounded(command, "--multiprocessors", device.multiprocessors, "The device's size", 1U,
                       sim::kMaxMultiprocessors),
           add_bounded(command, "--max-resident-blocks", device.max_resident_blocks,
                       "At most this many blocks run at once", 1U),
           add_number(command, "--max-steps", options.max_steps,
                      "Warp instructions with no thread exiting that count as a hang", 1),
           command
               .add_option("--memory-limit", options.memory_limit, "Stop if the simulator needs more (default 16GiB)")
               ->transform(CLI::AsSizeValue(false).description(""))
               ->check(CLI::Range(uint64_t{1}, uint64_t{1} << 60).description(""))
               ->type_name("SIZE"),
       }) {
    option->group(kGroup);
  }
}

void apply_simulator_options(CLI::App& command) {
  for (CLI::Option* option : command.get_options())
    if ((option->get_group() == kGroup || option->get_name() == "--seed") && option->count() != 0)
      option->run_callback();
}

void add_watch(CLI::App& command, std::vector<std::string>& patterns) {
  const auto take = [&patterns](const std::vector<std::string>& given) {
    patterns = given;
    return true;
  };
  command.add_option("--watch", CLI::callback_t(take), "List the accesses to a variable, or to what a line allocates")
      ->type_name("NAME|FILE:LINE[+BYTE]")
      ->take_all();
}

std::vector<std::string> given_simulator_options(const CLI::App& command, const std::string& left_out) {
  std::vector<std::string> words;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group() != kGroup || option->get_name() == left_out) continue;
    for (const std::string& value : option->results()) {
      words.push_back(option->get_name());
      if (option->get_expected_min() != 0) words.push_back(value);
    }
  }
  return words;
}

}  // namespace simtcheck::cli
