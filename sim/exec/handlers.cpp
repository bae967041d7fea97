#include "sim/exec/handlers.h"

namespace simtcheck::sim {
namespace {

template <bool kObserved>
Handler bind(const Step& step) {
  const StepInfo& info = *step.info;
  switch (info.action) {
    case Action::none:
      break;
    case Action::load:
      return load_handler(std::get<MemoryForm>(info.form), kObserved);
    case Action::store:
      if (kObserved && info.site->order != Order::plain) return store_strongly;
      return store_handler(std::get<MemoryForm>(info.form), kObserved);
    case Action::update:
      return update_handler(std::get<AtomicForm>(info.form), kObserved);
    case Action::describe_pattern:
      return pattern_handler();
    case Action::load_parameter:
      return parameter_handler(std::get<MemoryForm>(info.form));
    case Action::read_special:
      return special_register_handler(std::get<Special>(info.form), info.operands.front().width);
    case Action::shuffle:
      return shuffle_handler(static_cast<ShuffleMode>(step.immediate));
    case Action::match:
    case Action::match_wide:
      return match_handler(info.action == Action::match_wide);
    case Action::redux:
    case Action::redux_signed:
      return redux_handler(info.action == Action::redux_signed);
    case Action::sleep:
      return sleep_for;
    case Action::fence:
      return fence;
    case Action::is_in_space:
      return is_in_space;
    case Action::discard:
      return discard;
    case Action::grid_wait:
      return grid_wait;
    case Action::grid_signal:
      return grid_signal;
    case Action::mbarrier:
      return mbarrier;
    case Action::mbarrier_pending_count:
      return mbarrier_pending_count;
    case Action::async_copy:
      return async_copy;
    case Action::bulk_copy:
      return bulk_copy;
    case Action::async_commit:
      return async_commit;
    case Action::async_wait:
      return async_wait;
    case Action::vote:
      return vote;
    case Action::elect:
      return elect;
    case Action::warp_sync:
      return warp_sync;
    case Action::active_mask:
      return active_mask;
    case Action::stack_allocate:
      return stack_allocate;
    case Action::stack_restore:
      return stack_restore;
    case Action::trap:
      return trap;
    case Action::refuse:
      return refuse;
    case Action::print:
      return print;
    case Action::fail_assertion:
      return fail_assertion;
    case Action::heap_allocate:
      return heap_allocate;
    case Action::heap_free:
      return heap_free;
  }
  return nullptr;
}

}  // namespace

Binder binder(bool observed) { return observed ? bind<true> : bind<false>; }

}  // namespace simtcheck::sim
