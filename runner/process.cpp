#include "runner/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <utility>

namespace simtcheck::runner {
namespace {

// getenv takes the first entry of a name, but the loader takes the last, so a changed one must appear once.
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

void add(posix_spawn_file_actions_t& actions, const Redirection& redirection) {
  const auto& [descriptor, source] = redirection;
  if (const auto* path = std::get_if<std::string>(&source)) {
    const int flags = descriptor == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT;
    posix_spawn_file_actions_addopen(&actions, descriptor, path->c_str(), flags, 0600);
  } else {
    posix_spawn_file_actions_adddup2(&actions, std::get<int>(source), descriptor);
  }
}

pid_t spawn(const Invocation& invocation) {
  std::vector<std::string> words = invocation.words;
  std::vector<std::string> environment = whole_environment(invocation.environment);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const Redirection& redirection : invocation.redirections) add(actions, redirection);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (invocation.own_group) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t id = 0;
  const auto start = invocation.search_path ? posix_spawnp : posix_spawn;
  const int error =
      start(&id, words[0].c_str(), &actions, &attributes, c_strings(words).data(), c_strings(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + words[0]);
  return id;
}

}  // namespace

Process::Process(const Invocation& invocation)
    : name_(invocation.words.at(0)), own_group_(invocation.own_group), id_(spawn(invocation)) {}

Process::~Process() {
  if (id_ == 0) return;
  send(SIGKILL);
  int ignored = 0;
  wait_for_status(ignored);
}

bool Process::ends_within(std::chrono::milliseconds time) {
  if (!ended_.valid()) {
    // It stays a zombie until it is reaped, so its id cannot come to mean another process.
    ended_ = std::async(std::launch::async, [id = id_] {
      siginfo_t info;
      while (waitid(P_PID, id, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
    });
  }
  return ended_.wait_for(time) == std::future_status::ready;
}

void Process::send(int signal) const {
  if (id_ != 0) kill(own_group_ ? -id_ : id_, signal);
}

bool Process::wait_for_status(int& status) {
  if (ended_.valid()) ended_.wait();
  const pid_t id = std::exchange(id_, 0);
  while (waitpid(id, &status, 0) < 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

Exit Process::reap() {
  int status = 0;
  if (!wait_for_status(status)) throw std::system_error(errno, std::generic_category(), "cannot wait for " + name_);
  return WIFSIGNALED(status) ? Exit{128 + WTERMSIG(status), WTERMSIG(status)} : Exit{WEXITSTATUS(status)};
}

}  // namespace simtcheck::runner
