#include "sim/host/search_server.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "sim/base/status.h"
#include "sim/host/rewind.h"
#include "sim/journal/search_link.h"

namespace simtcheck::sim::host {
namespace {

struct Invitation {
  pid_t launcher = 0;
  int first_socket = 0;
  int sockets = 0;
};

// What a run leaves for its server, which outlives it.
struct Mailbox {
  int socket;
  bool has_request;
  uint64_t rewinds;
  RunSummary summary;
  uint64_t count;
  std::array<Alternative, 1 << 16> alternatives;
};

Mailbox* mailbox = nullptr;

Invitation read_invitation() {
  Invitation invitation;
  const char* text = std::getenv(kSearchVariable);
  std::istringstream(text != nullptr ? text : "") >> invitation.launcher >> invitation.first_socket >>
      invitation.sockets;
  return invitation;
}

void answer(int status) {
  RunSummary& summary = mailbox->summary;
  summary.is_clean &= status == (summary.abandoned ? kFindingStatus : 0);
  if (!send_bytes(mailbox->socket, std::as_bytes(std::span(&summary, 1))) ||
      !send_list<Alternative>(mailbox->socket, std::span(mailbox->alternatives).first(mailbox->count)))
    _exit(0);
  summary = {};
  mailbox->count = 0;
  mailbox->has_request = false;
}

void answer_and_count(int status) {
  answer(status);
  ++mailbox->rewinds;
}

// So that runs need not ask for memory, which would rule out a rewind.
void reserve_heap() {
  constexpr int kRoom = 24 << 20;
  mallopt(M_TRIM_THRESHOLD, INT32_MAX);
  mallopt(M_MMAP_THRESHOLD, kRoom + (1 << 20));
  void* volatile room = std::malloc(kRoom);
  std::free(room);
}

struct OpenFile {
  int descriptor;
  std::string path;
  off_t offset;
};

std::vector<OpenFile> open_files() {
  std::vector<OpenFile> files;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    if (entry.is_regular_file()) files.push_back({descriptor, entry.path(), lseek(descriptor, 0, SEEK_CUR)});
  }
  return files;
}

// Forks share a file's offset, and each run must read on from where the program was.
void reopen(const OpenFile& file) {
  const int own = open(file.path.c_str(), fcntl(file.descriptor, F_GETFL));
  if (own < 0 || lseek(own, file.offset, SEEK_SET) < 0 || dup2(own, file.descriptor) < 0) _exit(kRefusedStatus);
  close(own);
}

// Returns in a process for each socket. _Fork leaves out the handlers that take a fork for the program's own.
int fork_servers(const Invitation& invitation) {
  int own = invitation.sockets - 1;
  while (own > 0 && _Fork() > 0) --own;
  for (int other = 0; other < invitation.sockets; ++other) {
    if (other != own) close(invitation.first_socket + other);
  }
  return invitation.first_socket + own;
}

std::vector<Choice> begin_run(const std::vector<OpenFile>& files, bool tries_rewind) {
  std::ranges::for_each(files, reopen);
  const bool rewinds = tries_rewind && mark_for_rewind(answer_and_count);
  std::vector<Choice> choices;
  if (!receive_list(mailbox->socket, choices)) _exit(0);
  mailbox->has_request = true;
  if (rewinds) watch_for_exit();
  return choices;
}

}  // namespace

bool is_asked_to_serve() { return read_invitation().launcher == getppid(); }

std::vector<Choice> serve_search() {
  constexpr uint64_t kTriesAtRewinding = 4;
  const std::vector<OpenFile> files = open_files();
  reserve_heap();
  const int socket = fork_servers(read_invitation());
  void* shared = mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) _exit(kRefusedStatus);
  mailbox = static_cast<Mailbox*>(shared);
  mailbox->socket = socket;
  answer(0);
  for (uint64_t forks = 0;; ++forks) {
    const pid_t run = _Fork();
    if (run == 0) return begin_run(files, forks < kTriesAtRewinding + mailbox->rewinds / 4);
    int status = 0;
    while (run > 0 && waitpid(run, &status, 0) < 0 && errno == EINTR) continue;
    if (!mailbox->has_request) _exit(0);
    answer(WIFEXITED(status) ? WEXITSTATUS(status) : -1);
  }
}

void tell_of_run(const Outcome& totals, bool is_clean) {
  if (!totals.search || totals.search->alternatives.size() > mailbox->alternatives.size()) return;
  const SearchNotes& notes = *totals.search;
  mailbox->summary = {is_clean && totals.unused_forced_choices == 0, notes.abandoned, notes.relies_on_launch_order,
                      notes.last_forced, doubts_key(notes)};
  mailbox->count = notes.alternatives.size();
  std::ranges::copy(notes.alternatives, mailbox->alternatives.begin());
}

}  // namespace simtcheck::sim::host
