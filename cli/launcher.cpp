#include "cli/launcher.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <fstream>
#include <future>
#include <sstream>
#include <system_error>
#include <utility>

#include "sim/journal/journal.h"

namespace simtcheck::cli {
namespace {

namespace fs = std::filesystem;
using Environment = std::map<std::string, std::string>;

// The simulator, and the empty libraries whose sonames keep NVIDIA's from loading.
constexpr std::array kPreloads{"libsimtcheck_sim.so", "libsimtcheck_cudart13.so", "libsimtcheck_cudart12.so",
                               "libsimtcheck_driver.so"};

std::atomic<int> received_signal = 0;
std::atomic<int> running_programs = 0;

void on_signal(int signal) {
  received_signal = signal;
  if (running_programs > 0) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// A private temporary folder, removed with its contents. While one exists, signals wait for its program.
class Scratch {
 public:
  Scratch() : path_(fs::absolute(fs::temp_directory_path()) / "simtcheck-XXXXXX") {
    if (!mkdtemp(path_.data())) throw std::system_error(errno, std::generic_category(), "cannot create " + path_);
    ++running_programs;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
      if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    --running_programs;
  }

  const std::string& path() const { return path_; }
  std::string output_file() const { return path_ + "/output"; }

 private:
  std::string path_;
};

void prepend(Environment& environment, const char* name, const std::string& value) {
  const char* old = std::getenv(name);
  environment[name] = old && *old ? value + ':' + old : value;
}

std::vector<std::string> whole_environment(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

// A program that may be killed leads its own process group. Any other stays in ours, and keeps the terminal.
bool has_own_group(const Launch& request) { return request.timeout_seconds > 0 && request.capture_output; }

pid_t spawn(const Launch& request, const Scratch& scratch) {
  Environment changes = simulator_environment();
  changes[sim::Journal::kVariable] = scratch.path();
  std::vector<std::string> environment = whole_environment(changes);
  std::vector<std::string> command = request.command;

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (request.capture_output) {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, scratch.output_file().c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (has_own_group(request)) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  const int error = posix_spawnp(&child, command.at(0).c_str(), &files, &attributes, c_strings(command).data(),
                                 c_strings(environment).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
  return child;
}

LaunchResult wait_for(pid_t child, const Launch& request) {
  // The child stays a zombie until the loop is over, so its id cannot come to mean another process.
  auto ended = std::async(std::launch::async, [child] {
    siginfo_t info;
    while (waitid(P_PID, child, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
  });
  const pid_t target = has_own_group(request) ? -child : child;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(request.timeout_seconds);
  LaunchResult result;
  bool forwarded = false;
  while (ended.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) {
    if (received_signal != 0 && !std::exchange(forwarded, true)) kill(target, received_signal);
    if (request.timeout_seconds > 0 && std::chrono::steady_clock::now() > deadline) {
      result.timed_out = true;
      kill(target, SIGKILL);
    }
  }
  int status = 0;
  if (waitpid(child, &status, 0) < 0)
    throw std::system_error(errno, std::generic_category(), "cannot wait for " + request.command[0]);
  result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  result.exit_status = result.signal != 0 ? 128 + result.signal : WEXITSTATUS(status);
  return result;
}

}  // namespace

fs::path prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

Environment simulator_environment() {
  const fs::path folder = prefix() / "lib" / "simtcheck";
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
  prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");  // Or ASan refuses to follow a preload.
  return environment;
}

LaunchResult launch(const Launch& request) {
  const Scratch scratch;
  const sim::Journal journal(scratch.path());
  journal.write_options(request.options);
  LaunchResult result = wait_for(spawn(request, scratch), request);
  result.outcome = journal.read_outcome();
  result.outcome.suppressed.resize(request.options.suppressions.size());
  if (request.capture_output)
    result.output = (std::ostringstream() << std::ifstream(scratch.output_file()).rdbuf()).str();
  return result;
}

int interruption() { return received_signal; }

}  // namespace simtcheck::cli
