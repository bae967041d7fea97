#include "sim/exec/handlers.h"

#include "sim/exec/director.h"
#include "sim/exec/spread.h"

namespace simtcheck::sim {
namespace {

// For what reaches outside a share of a launch, or changes global memory with no word beforehand.
template <Handler kHandler>
void on_one_thread(const Instruction& instruction, Registers& registers, LaneMask active) {
  if (context_of(registers).machine->runs_a_share) throw NeedsOneThread{};
  kHandler(instruction, registers, active);
}

template <bool kObserved>
Handler bind(const Step& step) {
  const StepInfo& info = *step.info;
  switch (info.action) {
    case Action::none:
      break;
    case Action::load:
      return load_handler(std::get<MemoryForm>(info.form), kObserved);
    case Action::store:
      if (info.site->async) return on_one_thread<store_and_signal>;
      if (kObserved && info.site->order != Order::plain) return store_strongly;
      return store_handler(std::get<MemoryForm>(info.form), kObserved);
    case Action::update:
      if (info.site->async) return on_one_thread<store_and_signal>;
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
      return on_one_thread<discard>;
    case Action::grid_wait:
      return grid_wait;
    case Action::grid_signal:
      return grid_signal;
    case Action::mbarrier:
      return on_one_thread<mbarrier>;
    case Action::mbarrier_pending_count:
      return mbarrier_pending_count;
    case Action::async_copy:
      return async_copy;
    case Action::bulk_copy:
      return on_one_thread<bulk_copy>;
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
      return on_one_thread<print>;
    case Action::fail_assertion:
      return on_one_thread<fail_assertion>;
    case Action::heap_allocate:
      return on_one_thread<heap_allocate>;
    case Action::proxy_fence:
      return proxy_fence;
    case Action::init_fence:
      return init_fence;
    case Action::map_to_rank:
      return map_to_rank;
    case Action::rank_of_address:
      return rank_of_address;
    case Action::cluster_arrive:
      return cluster_arrive;
    case Action::cluster_wait:
      return cluster_wait;
    case Action::set_registers:
      return on_one_thread<set_registers>;
    case Action::meet_for_product:
      return meet_for_product;
    case Action::issue_product:
      return issue_product;
    case Action::commit_products:
      return commit_products;
    case Action::await_products:
      return await_products;
    case Action::touch_fragments:
      return touch_fragments;
    case Action::fetch_texture:
      return fetch_texture;
    case Action::locate_in_surface:
      return locate_in_surface;
    case Action::measure_image:
      return measure_image;
    case Action::tensor_copy:
      return on_one_thread<tensor_copy>;
    case Action::edit_tensor_map:
      return on_one_thread<edit_tensor_map>;
    case Action::device_runtime:
      return on_one_thread<device_runtime>;
    case Action::heap_free:
      return on_one_thread<heap_free>;
  }
  return nullptr;
}

}  // namespace

Handler bind_directed(const Step& step) {
  const StepInfo& info = *step.info;
  const bool is_access = info.action == Action::load || info.action == Action::store || info.action == Action::update;
  if (!is_access || info.site->order == Order::plain || info.site->async) return bind<true>(step);
  return [](const Instruction& instruction, Registers& registers, LaneMask active) {
    Context& context = context_of(registers);
    context.machine->director->reach(context, step_of(instruction), active);
  };
}

Binder binder(bool observed) { return observed ? bind<true> : bind<false>; }

}  // namespace simtcheck::sim
