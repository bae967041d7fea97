#include "sim/host/process.h"

#include <algorithm>
#include <utility>

#include "sim/host/allocations.h"
#include "sim/host/capture.h"
#include "sim/host/search_server.h"
#include "sim/host/streams.h"

namespace simtcheck::sim::host {

Process::Process(const Hooks& hooks)
    : run(hooks.on_first_start), waiting(run, hooks.this_thread), registry(run), forget_error_(hooks.forget_error) {
  run.take_compiled_functions = [this] { return registry.take_compiled_functions(); };
  run.before_deciding = [this]() -> std::optional<std::vector<Choice>> {
    if (run.is_controlled() || !is_asked_to_serve() || waiting.has_other_threads()) return std::nullopt;
    run.leave_journal();
    std::vector<Choice> choices = serve_search();
    waiting.after_fork_in_child();
    return choices;
  };
}

Device& Process::device(int ordinal) {
  require(has_device(ordinal), Error::invalid_device);
  while (std::ssize(devices_) <= ordinal) devices_.emplace_back(*this, static_cast<int>(devices_.size()));
  return devices_[ordinal];
}

Context& Process::create_context(Device& device) {
  Context& context = created_.emplace_back(*this, device);
  context.is_active = true;
  return context;
}

void Process::destroy(Context& context) {
  require(&context != &context.device.primary && !context.is_destroyed, Error::invalid_context);
  empty(context);
  context.is_destroyed = true;
}

std::vector<Context*> Process::active_contexts() {
  std::vector<Context*> all;
  for (Device& device : devices_)
    if (device.primary.is_active) all.push_back(&device.primary);
  for (Context& context : created_)
    if (context.is_active) all.push_back(&context);
  return all;
}

bool Process::is_alone(const Context& context) {
  return std::ranges::all_of(active_contexts(), [&](const Context* other) { return other == &context; });
}

// Takes from one context all that it has, and leaves the others running.
void Process::empty(Context& context) {
  if (run.sticky_error() == Error::none) context.drain();
  const System::Stream queue = legacy_stream(context).queue;
  std::erase_if(allocations, [&](const auto& entry) {
    if (entry.second.context != &context) return false;
    system().free(queue, entry.first, {"the end of its context"});
    return true;
  });
  if (run.sticky_error() == Error::none) context.drain();
  for (const auto& [handle, resource] : context.owned)
    if (const auto* stream = dynamic_cast<const Stream*>(resource.get())) system().destroy_stream(stream->queue);
  for (Context* other : active_contexts()) other->peers.erase(&context);
  registry.remove_modules(context);
  static_cast<ContextState&>(context) = {};
  update_viewers(*this);
}

void Process::begin(const Options& options) {
  traps.forget();
  run.begin(options);
  clear_devices();
}

void Process::catch_up() {
  try {
    if (run.sticky_error() == Error::none) waiting.wait_for({system().clock(), {}});
  } catch (const Failure&) {
    run.stop_if_hung();
  }
  run.report_unseen_errors();
}

void Process::reschedule(uint64_t seed, Run::Audience audience) {
  catch_up();
  while (!captures.empty()) abandon(captures.back());
  traps.forget();
  run.reschedule(seed, audience);
  // Those frees take turns, and how many there are depends on what ran before.
  tensors.empty_cache();
  system().reschedule(seed);
}

// Only what can run is run: a kernel may be meant to wait for a later test.
void Process::notice_next_test() {
  if (!run.has_started() || run.is_controlled() || run.audience() != Run::Audience::launcher) return;
  if (run.sites().python.is_followed() || run.is_proving() || run.sites().tests().empty()) return;
  const TestFunctions::Test* now = run.sites().tests().find(this_threads_stack());
  const TestFunctions::Test* before = now != nullptr ? std::exchange(last_test_, now) : nullptr;
  if (before == nullptr || before == now || before->symbol.empty()) return;
  while (system().fault() == Fault::none && system().advance()) continue;
  run.stop_if_hung();
  if (system().fault() == Fault::none) return;
  reschedule(run.options().schedule.seed, Run::Audience::launcher);
  forget_error_();
}

void Process::reset_alone(Device& device) {
  empty(device.primary);
  device.clear();
  device.primary.code_key = handles.take_id();
}

void Process::reset(Device& device) {
  if (!is_alone(device.primary) && run.sticky_error() == Error::none) return reset_alone(device);
  try {
    if (run.sticky_error() == Error::none) device.primary.drain();
  } catch (const Failure&) {
    run.stop_if_hung();  // Any other fault has been reported, and is no error of this call's.
  }
  run.take_stock();
  traps.forget();
  run.clear_system();
  clear_devices();  // The simulator clears all of its devices or none.
}

std::vector<Finding> Process::loose_ends() {
  run.take_stock();
  std::vector<Finding> all = run.unseen_errors().findings();
  if (!run.has_started() || !run.options().leak_check || run.sticky_error() != Error::none) return all;
  std::ranges::move(leaks(*this), std::back_inserter(all));
  return all;
}

void Process::report_loose_ends() {
  if (run.is_controlled() || (!run.has_own_work() && run.unseen_errors().size() == 0)) return;
  for (Finding& finding : loose_ends()) run.report(std::move(finding));
  run.unseen_errors() = {};
}

void Process::clear_devices() {
  for (Device& device : devices_) device.clear();
  for (Context& context : created_) {
    if (!std::exchange(context.is_destroyed, true)) static_cast<ContextState&>(context) = {};
  }
  virtual_memory.forget();
  tensors.forget();
  lent_variables.clear();
  images.clear();
  allocations.clear();
  hints = {};
  has_mapped_memory = false;
  captures.clear();
}

}  // namespace simtcheck::sim::host
