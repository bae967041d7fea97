#include "sim/exec/sensitivity.h"

#include <algorithm>
#include <functional>

namespace simtcheck::sim {
namespace {

template <class Test>
bool has_step(const KernelCode& code, Test test) {
  return std::ranges::any_of(code.routines(),
                             [&](const auto& routine) { return std::ranges::any_of(routine->infos, test); });
}

bool is_blind_to_order(const StepInfo& step) {
  if (const auto* barrier = std::get_if<BarrierForm>(&step.form)) return !barrier->counted;
  if (const auto* special = std::get_if<Special>(&step.form))
    return *special != Special::cycles && *special != Special::nanoseconds && *special != Special::multiprocessor;
  using enum Action;
  constexpr std::array kAccesses{load,          store,         update,           describe_pattern, load_parameter,
                                 is_in_space,   async_copy,    async_commit,     async_wait,       proxy_fence,
                                 fetch_texture, measure_image, locate_in_surface};
  constexpr std::array kCollectives{shuffle,        match,          match_wide,       redux,         redux_signed,
                                    vote,           warp_sync,      meet_for_product, issue_product, commit_products,
                                    await_products, touch_fragments};
  constexpr std::array kOthers{none, fail_assertion, trap, refuse};
  const auto is_among = [&](const auto& actions) { return std::ranges::count(actions, step.action) != 0; };
  return is_among(kAccesses) || is_among(kCollectives) || is_among(kOthers);
}

// Updates of one kind that commute, and whose results nobody sees, leave the same in any order.
bool updates_commute(const KernelCode& code) {
  isa::AtomicUpdate kind = nullptr;
  return !has_step(code, [&](const StepInfo& step) {
    const auto* update = std::get_if<AtomicForm>(&step.form);
    if (update == nullptr) return false;
    if (kind == nullptr) kind = update->on_global;
    return !update->commutes || !step.site->is_blind || update->on_global != kind;
  });
}

}  // namespace

bool blocks_may_talk(const KernelCode& code) {
  return code.has_strong_loads || code.has_movable_stores || code.has_ordering || code.uses_cluster;
}

bool order_cannot_matter(const KernelCode& code) {
  return !blocks_may_talk(code) && !has_step(code, std::not_fn(is_blind_to_order)) && updates_commute(code);
}

// Whether an update changes its word can depend on the order, unless it adds. In a loop, that decides when the lanes of
// a warp let each other ahead.
bool order_may_change_counts(const KernelCode& code) {
  const auto polls = [](const StepInfo& step) {
    const auto* loop = std::get_if<LoopForm>(&step.form);
    return loop != nullptr && loop->polls;
  };
  const auto does_not_add = [](const StepInfo& step) {
    const auto* update = std::get_if<AtomicForm>(&step.form);
    return update != nullptr && !update->adds_words;
  };
  return has_step(code, polls) && has_step(code, does_not_add);
}

}  // namespace simtcheck::sim
