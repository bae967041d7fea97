#include "runner/journal_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <vector>

#include "runner/files.h"
#include "sim/journal/journal.h"

namespace simtcheck::runner {
namespace {

namespace fs = std::filesystem;

// Those whose journal is this folder, or lies in it.
std::vector<pid_t> processes_of(const std::string& folder) {
  const std::string mark = fmt::format("{}={}/", sim::Journal::kVariable, folder);
  std::vector<pid_t> found;
  std::error_code ignored;
  for (const fs::directory_entry& process : fs::directory_iterator("/proc", ignored)) {
    const std::string id = process.path().filename();
    if (std::isdigit(static_cast<unsigned char>(id[0])) == 0) continue;
    std::ifstream environment(process.path() / "environ");
    for (std::string entry; std::getline(environment, entry, '\0');)
      if ((entry + '/').starts_with(mark)) found.push_back(std::stoi(id));
  }
  return found;
}

void kill_all(const std::string& folder) {
  constexpr int kRounds = 20;  // One may start another meanwhile.
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<pid_t> found = processes_of(folder);
    if (found.empty()) return;
    for (const pid_t process : found) kill(process, SIGKILL);
    usleep(1000);
  }
}

// The folder of all the command's journals, with a process that clears up if the command cannot.
class Guardian {
 public:
  Guardian() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) == 0) process_ = fork();
    if (process_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
    if (process_ == 0) stand_guard(ends[0]);
    close(ends[0]);
  }
  Guardian(const Guardian&) = delete;
  ~Guardian() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  std::string new_path() { return fmt::format("{}/{}", root_.path(), count_++); }

 private:
  // The pipe closes when the command ends.
  [[noreturn]] void stand_guard(int pipe) {
    setsid();
    dup2(pipe, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    for (char byte = 0; read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR;) continue;
    usleep(20'000);  // A program that was just starting does not show its environment yet.
    kill_all(root_.path());
    std::error_code ignored;
    fs::remove_all(root_.path(), ignored);
    _exit(0);
  }

  ScratchFolder root_;
  pid_t process_ = -1;
  std::atomic<uint64_t> count_ = 0;
};

}  // namespace

JournalFolder::JournalFolder() {
  static Guardian guardian;
  path_ = guardian.new_path();
  fs::create_directory(path_);
}

JournalFolder::~JournalFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool JournalFolder::has_processes() const { return !processes_of(path_).empty(); }

void JournalFolder::kill_processes() const { kill_all(path_); }

}  // namespace simtcheck::runner
