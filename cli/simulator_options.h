// The options of every command that runs a program on the simulator.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "runner/proof.h"
#include "sim/base/options.h"

namespace CLI {
class Option;
}

namespace simtcheck::cli {

// A decimal number from `least` to `most`. CLI11's own reading takes -1 as the largest number, and 010 as 8.
CLI::Option* add_number(CLI::App& command, const std::string& name, uint64_t& value, const std::string& help,
                        uint64_t least = 0, uint64_t most = UINT64_MAX);

CLI::Option* add_shard(CLI::App& command, runner::Shard& shard, const std::string& help);

// `[--] PROGRAM [ARGS]`. The words after `--` reach the program exactly as typed.
CLI::Option* add_program(CLI::App& command, std::vector<std::string>& words);

// --seed, --policy, --checks, --kernels, --suppressions, the device's shape and the limits.
void add_simulator_options(CLI::App& command, sim::Options& options);

// Lets those that were given take effect again, after the options that they fill in were replaced.
void apply_simulator_options(CLI::App& command);

void add_watch(CLI::App& command, std::vector<std::string>& patterns);

// Those of them that were given, other than --seed and `left_out`, as words for another command line.
std::vector<std::string> given_simulator_options(const CLI::App& command, const std::string& left_out = {});

}  // namespace simtcheck::cli
