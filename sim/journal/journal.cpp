#include "sim/journal/journal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <set>
#include <system_error>

#include "sim/journal/json.h"
#include "sim/text/text.h"

namespace simtcheck::sim {
namespace {

constexpr const char* kOptionsFile = "/options.json";
constexpr const char* kOutcomeFile = "/outcome.jsonl";
constexpr const char* kLaunchesFile = "/launches";

// One unbuffered write in append mode, so lines from several processes do not mix.
void append_line(const std::string& path, const std::string& line) {
  std::ofstream file;
  file.rdbuf()->pubsetbuf(nullptr, 0);
  file.open(path, std::ios::app);
  if (!(file << line + '\n')) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

template <class T>
void extend(std::vector<T>& all, std::vector<T>& more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

template <class T, class Key>
void drop_repeats(std::vector<T>& all, Key key) {
  std::set<std::string> seen;
  std::erase_if(all, [&](const T& item) { return !seen.insert(key(item)).second; });
}

void add(Outcome& sum, Outcome part) {
  sum.instructions += part.instructions;
  if (part.policy != Policy::by_seed) sum.policy = part.policy;
  if (!sum.refusal) sum.refusal = part.refusal;
  sum.suppressed.resize(std::max(sum.suppressed.size(), part.suppressed.size()));
  for (size_t i = 0; i < part.suppressed.size(); ++i) sum.suppressed[i] += part.suppressed[i];
  // Choices name warps by launch number, which means nothing across processes.
  sum.choices_complete &= part.choices_complete && (sum.choices.empty() || part.choices.empty());
  sum.unused_forced_choices += part.unused_forced_choices;
  extend(sum.findings, part.findings);
  extend(sum.notes, part.notes);
  extend(sum.choices, part.choices);
  extend(sum.coverage, part.coverage);
  extend(sum.profile, part.profile);
  extend(sum.mutants, part.mutants);
}

}  // namespace

std::optional<Journal> Journal::from_environment() {
  const char* folder = std::getenv(kVariable);
  return folder && *folder ? std::optional(Journal(folder)) : std::nullopt;
}

void Journal::write_options(const Options& options) const {
  append_line(folder_ + kOptionsFile, to_json_text(options));
  append_line(folder_ + kLaunchesFile, std::string(sizeof *launches_, '\0'));
}

Options Journal::read_options() const {
  std::ifstream file(folder_ + kOptionsFile);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("cannot read " + folder_ + kOptionsFile);
  return from_json_text<Options>(line, "options");
}

void Journal::append(const Outcome& part) const { append_line(folder_ + kOutcomeFile, to_json_text(part)); }

void Journal::count_launch() const {
  if (!launches_) {
    const std::string path = folder_ + kLaunchesFile;
    const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
    void* mapped =
        file < 0 ? MAP_FAILED : mmap(nullptr, sizeof *launches_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    const int error = errno;
    if (file >= 0) close(file);
    if (mapped == MAP_FAILED) throw std::system_error(error, std::generic_category(), "cannot map " + path);
    launches_ = static_cast<uint64_t*>(mapped);
  }
  ++std::atomic_ref(*launches_);
}

Outcome Journal::read_outcome() const {
  Outcome sum;
  std::ifstream file(folder_ + kOutcomeFile);
  // A last line with no newline was cut short when its process was killed.
  for (std::string line; std::getline(file, line) && !file.eof();) add(sum, from_json_text<Outcome>(line, "outcome"));
  std::ifstream(folder_ + kLaunchesFile).read(reinterpret_cast<char*>(&sum.launches), sizeof sum.launches);
  drop_repeats(sum.findings, identity);
  drop_repeats(sum.notes, identity);
  drop_repeats(sum.mutants, [](const Mutant& mutant) { return mutant.id; });
  return sum;
}

}  // namespace simtcheck::sim
