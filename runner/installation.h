// Where the command's other parts are, in a build tree and in an install tree alike.
#pragma once

#include <filesystem>
#include <string>

#include "runner/process.h"

namespace simtcheck::runner {

// The folder of the running executable.
std::filesystem::path command_folder();

// The variables to set so that a program, and all that it starts, runs on the simulator. They keep what this
// process has in them. Throws if the simulator's libraries are not in ../lib/simtcheck.
Environment simulator_environment();

}  // namespace simtcheck::runner
