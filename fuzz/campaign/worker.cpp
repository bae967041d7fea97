#include "fuzz/campaign/worker.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "fuzz/campaign/failure.h"
#include "runner/launch.h"
#include "sim/journal/json.h"

namespace simtcheck::fuzz {
namespace {

using Json = nlohmann::json;

constexpr double kStartSeconds = 120;  // Many processes may be opening one GPU.

std::string request_text(const Trial& trial, bool announce) {
  const Json request{{"property", trial.property},
                     {"mode", trial.mode},
                     {"input", trial.input},
                     {"seed", trial.seed},
                     {"index", trial.index},
                     {"announce", announce},
                     {"details", !makes_values_up(trial.mode)}};
  return request.dump() + '\n' + sim::to_json_text(trial.options) + '\n';
}

void hear(const Json& announcement, Verdict& verdict) {
  if (announcement.contains("note")) {
    verdict.notes.push_back(announcement.at("note"));
    return;
  }
  verdict.input.pop_back();
  verdict.input += (verdict.input.size() > 1 ? "," : "") + announcement.at("field").get<std::string>() + '}';
}

void read_failures(const Json& result, Verdict& verdict) {
  for (const sim::Finding& finding : verdict.outcome.findings) verdict.failures.push_back(failure_of(finding));
  if (verdict.outcome.refusal) verdict.failures.push_back(failure_of(*verdict.outcome.refusal));
  verdict.findings = verdict.failures.size();
  if (result.at("passed") == true) return;
  const Json& failure = result.at("failure");
  // A fault leaves a sticky error behind, which says nothing new.
  if (verdict.findings != 0 && (failure.at("kind") == "cuda-error" || failure.at("kind") == "exception")) return;
  verdict.failures.push_back(failure_of(failure.at("kind"), failure.at("message"),
                                        {failure.at("file"), failure.at("line")}, failure.at("code")));
}

void read_result(const Json& result, Verdict& verdict) {
  if (result.contains("bad_options")) throw std::runtime_error(result.at("bad_options").get<std::string>());
  if (result.contains("bad_field")) throw BadInput(result.at("bad_field").get<std::string>());
  result.at("input").get_to(verdict.input);
  result.at("dropped").get_to(verdict.dropped);
  verdict.inputs = result.value("inputs", uint64_t{0});
  verdict.is_repeat = result.value("is_repeat", false);
  result.at("sizes").get_to(verdict.sizes);
  result.at("classes").get_to(verdict.classes);
  if (result.contains("notes")) result.at("notes").get_to(verdict.notes);
  if (result.contains("attachments")) {
    for (const auto& [name, bytes] : result.at("attachments").get<std::map<std::string, std::vector<uint8_t>>>())
      verdict.attachments[name].assign(bytes.begin(), bytes.end());
  }
  read_failures(result, verdict);
}

}  // namespace

// Few properties start a program, so a full disk is an error only for one that does.
void Worker::Children::tell_options() const {
  try {
    journal.write_options(options);
  } catch (const std::runtime_error&) {
    journal.tally();
  }
}

// They get the case's checks and the first schedule, so that the file seldom changes.
void Worker::prepare_children(const sim::Options& options) {
  const auto checks_of = [](auto& of) {
    return std::tie(of.checks, of.strict, of.leak_check, of.zero_memory, of.kernels, of.suppressions);
  };
  if (checks_of(children_->options) == checks_of(options)) return;
  checks_of(children_->options) = checks_of(options);
  children_->tell_options();
}

void Worker::hear_children(sim::Outcome& outcome) {
  children_->journal.read_into(outcome);
  if (!outcome.refusal) outcome.refusal = runner::doubt_about(outcome);
}

void Worker::start() {
  if (!suite_.on_gpu) suite_.environment[sim::Journal::kVariable] = children_.emplace().folder.path();
  const std::string name = suite_.program.string();
  Json greeting;
  for (int tries = 1; greeting.is_null(); ++tries) {
    process_ = std::make_unique<SuiteProcess>(suite_, cancelled_);
    process_->start_watchdog(kStartSeconds);
    try {
      greeting = Json::parse(process_->read());
    } catch (const SuiteProcess::Ended& ended) {
      if (ended.from_outside && tries < 3) continue;
      throw std::runtime_error(fmt::format(
          "{} did not start as a suite of properties ({}); build it with simtcheck_add_suite", name, ended.how));
    }
  }
  if (greeting.at("protocol") != kProtocolVersion)
    throw std::runtime_error(name + " was built with another release of simtcheck; rebuild it");
  if (const std::string error = greeting.at("error"); !error.empty()) throw std::runtime_error(name + ": " + error);
  properties_.clear();
  for (const Json& property : greeting.at("properties"))
    properties_.push_back({property.at(0), property.at(1), property.size() > 2 && property.at(2) == true});
}

const std::vector<PropertyInfo>& Worker::properties() {
  if (properties_.empty()) start();
  return properties_;
}

void Worker::exchange(const Trial& trial, bool announce, Verdict& verdict) {
  if (children_) prepare_children(trial.options);
  process_->write(request_text(trial, announce));
  Json message = Json::parse(process_->read());
  for (; !message.contains("passed"); message = Json::parse(process_->read())) hear(message, verdict);
  if (const std::string outcome = process_->read(); !outcome.empty())
    verdict.outcome = sim::from_json_text<sim::Outcome>(outcome, "outcome");
  if (children_) hear_children(verdict.outcome);
  if (message.value("spent", false)) process_.reset();
  read_result(message, verdict);
}

std::optional<SuiteProcess::Ended> Worker::attempt(const Trial& trial, bool announce, double seconds,
                                                   Verdict& verdict) {
  if (!process_) start();
  process_->start_watchdog(seconds);
  verdict = {};
  try {
    exchange(trial, announce, verdict);
    return std::nullopt;
  } catch (const SuiteProcess::Ended& ended) {
    process_.reset();
    return ended;
  }
}

Verdict Worker::run(const Trial& trial) {
  // Announcing each draw tells the input of a case that dies, but slows the simulator's fastest cases. Those repeat
  // exactly, so they announce only on a second run.
  const bool announce = suite_.on_gpu || !makes_values_up(trial.mode);
  Verdict verdict;
  std::optional<SuiteProcess::Ended> ended = attempt(trial, announce, suite_.watchdog_seconds, verdict);
  if (ended && ended->from_outside) {
    ++killed_;
    ended = attempt(trial, true, suite_.watchdog_seconds, verdict);
  } else if (ended && !announce) {
    constexpr double kSecondsToDraw = 5;
    attempt(trial, true, ended->timed_out ? std::min(suite_.watchdog_seconds, kSecondsToDraw) : suite_.watchdog_seconds,
            verdict);
  }
  if (ended) {
    verdict.failures = {failure_of(*ended)};
    verdict.findings = 0;
  }
  return verdict;
}

}  // namespace simtcheck::fuzz
