#include "runner/installation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace simtcheck::runner {
namespace {

namespace fs = std::filesystem;

// The simulator, and the empty libraries whose sonames keep NVIDIA's from loading.
constexpr std::array kPreloads{"libsimtcheck_sim.so", "libsimtcheck_cudart13.so", "libsimtcheck_cudart12.so",
                               "libsimtcheck_driver.so"};

void prepend(Environment& environment, const char* name, const std::string& value) {
  const char* old = std::getenv(name);
  environment[name] = old && *old ? value + ':' + old : value;
}

}  // namespace

fs::path command_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

Environment simulator_environment() {
  const fs::path folder = command_folder().parent_path() / "lib" / "simtcheck";
  if (folder.string().find_first_of(":;") != std::string::npos)
    throw std::runtime_error(fmt::format("the dynamic loader cannot use a path with ':' or ';': {}", folder.string()));
  // LD_PRELOAD splits at spaces, and LD_LIBRARY_PATH does not.
  const bool by_search = folder.string().find(' ') != std::string::npos;
  std::vector<std::string> preloads;
  for (const char* name : kPreloads) {
    if (!fs::exists(folder / name))
      throw std::runtime_error(fmt::format("the simulator is missing: no {}", (folder / name).string()));
    preloads.push_back(by_search ? name : (folder / name).string());
  }
  Environment environment;
  if (by_search) prepend(environment, "LD_LIBRARY_PATH", folder);
  prepend(environment, "LD_PRELOAD", fmt::format("{}", fmt::join(preloads, ":")));
  prepend(environment, "PYTHONPATH", folder / "python");  // Its sitecustomize adapts PyTorch, Triton and the rest.
  prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");  // Or ASan refuses to follow a preload.
  return environment;
}

}  // namespace simtcheck::runner
