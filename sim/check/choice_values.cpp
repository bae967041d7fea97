// Adds to each recorded choice the value that its warp saw there.
#include "sim/check/checks.h"
#include "sim/check/lane_values.h"
#include "sim/exec/machine.h"
#include "sim/text/values.h"

namespace simtcheck::sim {
namespace {

class ChoiceValues {
 public:
  explicit ChoiceValues(const Scheduler& scheduler) : choices_(scheduler.recorded()) {}

  void on(const StepAccess& access) {
    if (!access.storage.has_several_users()) return;
    while (values_.size() < choices_.size()) values_.push_back(value_of(choices_[values_.size()].choice, &access));
    // A schedule with more choices than this is not told step by step, so the text is not worth its time.
    constexpr size_t kMostTold = 64;
    const bool is_telling = access.site->order != Order::plain || access.context.quantum == 0;
    last_ = choices_.size() < kMostTold && is_telling ? lane_value_text(access, first_lane(access.threads.lanes)) : "";
    last_warp_ = access.context.warp->name;
  }

  void on(const Summing& event) const {
    std::vector<RecordedChoice>& choices = event.outcome.choices;
    for (size_t i = 0; i < choices.size(); ++i)
      choices[i].value = i < values_.size() ? values_[i] : value_of(choices[i].choice, nullptr);
  }

 private:
  // A stale load and an early store are chosen just before their access is announced, and the rest after one.
  std::string value_of(const Choice& choice, const StepAccess* next) const {
    if (choice.type == Choice::Type::switch_to || choice.type == Choice::Type::split)
      return choice.at == last_warp_ && !last_.empty() ? "its last access " + last_ : "";
    if (next == nullptr) return "";
    const int lane = first_lane(next->stale != 0 ? next->stale : next->threads.lanes);
    const Site& site = *next->site;
    const auto text = [&](const std::byte* bytes) { return value_text({bytes, site.size}, site.element); };
    const std::string latest = text(next->storage.data + next->offset(lane));
    if (site.effect == Effect::write) return "the word keeps " + latest;
    const std::byte* seen = site.effect == Effect::read ? next->values : next->before;
    return "it reads " + text(seen + size_t{site.size} * lane) + ", and the latest value is " + latest;
  }

  const std::vector<RecordedChoice>& choices_;
  std::vector<std::string> values_;
  std::string last_;
  WarpName last_warp_;
};

}  // namespace

void note_values_of_choices(Machine& machine) {
  if (machine.options.record && machine.options.schedule.policy == Policy::serial)
    machine.observers.add<ChoiceValues>(machine.scheduler);
}

}  // namespace simtcheck::sim
