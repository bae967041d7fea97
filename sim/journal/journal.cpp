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
constexpr const char* kTallyFile = "/tally";

// One unbuffered write, so lines that several processes append do not mix.
void write_line(const std::string& path, const std::string& line, std::ios::openmode mode) {
  std::ofstream file;
  file.rdbuf()->pubsetbuf(nullptr, 0);
  file.open(path, mode);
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
  sum.library_suppressed += part.library_suppressed;
  sum.past_error_limit += part.past_error_limit;
  sum.processes += part.processes;
  if (part.processes != 0) {
    sum.one_schedule_decides = part.one_schedule_decides && sum.processes == 1;
    sum.search = std::move(part.search);
  }
  sum.unlisted_accesses += part.unlisted_accesses;
  extend(sum.functions, part.functions);
  extend(sum.watched, part.watched);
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
  if (!tally_) write_line(folder_ + kTallyFile, std::string(sizeof(Tally), '\0'), std::ios::trunc);
  tally();
  write_line(folder_ + kOptionsFile, to_json_text(options), std::ios::trunc);
}

Options Journal::read_options() const {
  tally();
  std::ifstream file(folder_ + kOptionsFile);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("cannot read " + folder_ + kOptionsFile);
  return from_json_text<Options>(line, "options");
}

Journal::Tally& Journal::tally() const {
  if (tally_) return *tally_;
  const std::string path = folder_ + kTallyFile;
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* mapped = file < 0 ? MAP_FAILED : mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const int error = errno;
  if (file >= 0) close(file);
  if (mapped == MAP_FAILED) throw std::system_error(error, std::generic_category(), "cannot map " + path);
  tally_.reset(static_cast<Tally*>(mapped), [](Tally* tally) { munmap(tally, sizeof *tally); });
  return *tally_;
}

// It counts as lost until it is written, in case the process dies in between.
void Journal::append(const Outcome& part) const {
  ++tally().lost_reports;
  write_line(folder_ + kOutcomeFile, to_json_text(part), std::ios::app);
  ++tally().parts;
  --tally().lost_reports;
}

void Journal::read_into(Outcome& sum) {
  Tally& counts = tally();
  sum.launches += counts.launches.exchange(0);
  sum.checked_launches += counts.checked_launches.exchange(0);
  sum.work_left += counts.work_left.exchange(0);
  sum.lost_reports += counts.lost_reports.exchange(0);
  if (counts.parts.exchange(0) == 0) return;

  std::ifstream file(folder_ + kOutcomeFile);
  if (!file.seekg(static_cast<std::streamoff>(bytes_read_))) ++sum.lost_reports;
  // A last line with no newline is still being written, or was cut short.
  for (std::string line; std::getline(file, line) && !file.eof(); bytes_read_ += line.size() + 1)
    add(sum, from_json_text<Outcome>(line, "outcome"));
  drop_repeats(sum.findings, identity);
  drop_repeats(sum.notes, identity);
  drop_repeats(sum.mutants, [](const Mutant& mutant) { return mutant.id; });
}

}  // namespace simtcheck::sim
