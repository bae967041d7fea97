#include "sim/exec/system.h"

#include <fmt/format.h>

#include <cfenv>
#include <cstring>
#include <deque>
#include <map>
#include <utility>

#include "sim/base/names.h"
#include "sim/base/refused.h"
#include "sim/exec/handlers.h"
#include "sim/exec/memory_limit.h"
#include "sim/exec/streams.h"
#include "sim/exec/transfers.h"

namespace simtcheck::sim {
namespace {

constexpr uint64_t kUnlimited = ~uint64_t{0};
constexpr uint64_t kTurnsInSlice = 256;

// Instructions assume the default rounding and denormals, whatever the program has set for itself.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

struct Viewers {
  uint32_t from_operation;
  uint64_t address;
  uint32_t devices;
};

AllocationInfo info_of(const Storage& storage) {
  return {storage.address, storage.size, storage.type, !storage.variable.empty()};
}

}  // namespace

struct System::State {
  State(FindingSink& findings, void (*add_observers)(Machine&)) : findings(findings), add_observers(add_observers) {}

  void annotate(RecordedChoice& choice) const {
    choice.time = context.instructions;
    if (context.last_step == nullptr || choice.choice.at.warp >= Task::kNotAWarp) return;
    choice.source = context.last_step->info->source();
    choice.kernel = context.last_kernel;
  }

  void make_machine(const Options& options) {
    strategy = make_strategy(options);
    scheduler.emplace(options, strategy.get(), [this](RecordedChoice& choice) { annotate(choice); });
    add_observers(machine.emplace(options, findings, memory, linker, *scheduler));
    machine->make_launch = std::bind_front(&State::make_child, this);
    machine->before_deciding = [this] { return before_deciding ? before_deciding() : std::nullopt; };
    machine->instruction_total = instruction_total;
    context = {};
    context.machine = &*machine;
    launches = checked_launches = 0;
    for (Kernel* kernel : std::exchange(launched, {})) kernel->launched = false;
  }

  void start_again() {
    streams.emplace(context);
    machine->streams = &*streams;
    machine->images.clear();
    streams->before_start = [this](uint32_t operation) {
      apply_pool_marks(operation);
      admit_viewers(operation);
    };
    memory.fill_with_zeros(machine->options.zero_memory);
    memory.reset(machine->options.schedule.seed, machine->options.checks);
    linker.restore_variables();
    bytes_to_free = 0;
    pool_marks.clear();
    new_viewers.clear();
    machine->stack_limit = kDefaultStackLimit;
    fault = Fault::none;
  }

  bool follows_version_1() const { return machine->options.schedule.version == 1; }

  BlockNeeds needs_of(Kernel& kernel, uint32_t threads, uint32_t dynamic_shared) {
    return {threads, uint64_t{dynamic_shared} + code_of(kernel).static_shared,
            follows_version_1() ? 0 : kernel.registers};
  }

  KernelCode& code_of(Kernel& kernel) {
    if (kernel.code) return *kernel.code;
    constexpr uint64_t kLeastBytesForEachLetter = 24;
    const uint64_t letters = kernel.symbol->function->body.size();
    const bool is_large = letters > 64 << 10;
    if (is_large) check_memory_limit(machine->options.memory_limit, kLeastBytesForEachLetter * letters);
    const DefaultFloatingPoint environment;
    kernel.code = std::make_unique<KernelCode>(*kernel.symbol, linker, settings, next_site);
    if (is_large) check_memory_limit(machine->options.memory_limit, 0);
    const Symbol& symbol = *kernel.symbol;
    kernel.info = {.name = symbol.function->name,
                   .target = symbol.module->target,
                   .function = symbol.function,
                   .static_shared = kernel.code->static_shared,
                   .local = kernel.code->entry().stack_size};
    for (const ptx::Variable& variable : symbol.module->variables)
      kernel.info.constant += variable.space == ptx::Space::constant ? variable.size : 0;
    return *kernel.code;
  }

  Kernel& kernel_of(const Symbol& symbol) {
    return kernels.try_emplace(&symbol, Kernel{.symbol = &symbol}).first->second;
  }

  std::unique_ptr<Operation> make_launch(Kernel& kernel, const LaunchShape& shape,
                                         std::vector<std::vector<std::byte>> arguments, HostSite site) {
    const KernelCode& code = code_of(kernel);
    if (shape.cluster_blocks() > 1 && code.shared.size() > kMaxClusterVariables)
      throw Refused(fmt::format("a kernel in clusters may have {} shared variables", kMaxClusterVariables));
    if (!std::exchange(kernel.launched, true)) {
      launched.push_back(&kernel);
      kernel.checked = machine->options.kernels.empty() || name_matches(machine->options.kernels, kernel.info.name);
      machine->observers.emit(KernelQueued{kernel});
    }
    ++launches;
    checked_launches += kernel.checked ? 1 : 0;
    const BlockNeeds needs = needs_of(kernel, shape.block[0] * shape.block[1] * shape.block[2], shape.dynamic_shared);
    const Occupancy::Room room = streams->occupancy().room_for(needs);
    if (shape.cluster_blocks() > 1 &&
        !Occupancy(machine->options.device, follows_version_1()).has_room_for(room, shape.cluster_blocks()))
      throw Refused(fmt::format(
          "a cluster of {} blocks does not fit the device. Raise --multiprocessors or --max-resident-blocks",
          shape.cluster_blocks()));
    LaunchShape granted = shape;
    granted.starts_early = shape.starts_early && !code.waits_first && !follows_version_1();
    auto operation = std::make_unique<Operation>();
    operation->info = {.name = kernel.info.name,
                       .host = site,
                       .is_kernel = true,
                       .grid = shape.grid,
                       .block = shape.block,
                       .cluster = shape.cluster,
                       .device = shape.device,
                       .among_devices = machine->options.device.devices > 1,
                       .checked = kernel.checked,
                       .has_strong_loads = code.has_strong_loads,
                       .has_ordering = code.has_ordering || code.uses_cluster,
                       .has_movable_stores = code.has_movable_stores,
                       .has_volatile_data = code.has_volatile_data};
    operation->launch = std::make_unique<Launch>(kernel, granted, std::move(arguments), room);
    return operation;
  }

  // A kernel's own launch has its arguments packed as the parameters are.
  std::unique_ptr<Operation> make_child(const Symbol& symbol, const LaunchShape& shape,
                                        std::span<const std::byte> packed, HostSite site) {
    Kernel& kernel = kernel_of(symbol);
    std::vector<std::vector<std::byte>> arguments;
    for (const StackSpan span : code_of(kernel).parameters) {
      const auto bytes = packed.subspan(std::min<size_t>(span.offset, packed.size()));
      arguments.emplace_back(bytes.begin(), bytes.begin() + std::min<ptrdiff_t>(span.size, std::ssize(bytes)));
    }
    return make_launch(kernel, shape, std::move(arguments), site);
  }

  void submit(Stream stream, Call call, std::function<void(const StreamOperation&)> action,
              bool calls_program = false) {
    auto operation = std::make_unique<Operation>();
    operation->info = {.name = call.function, .host = call.site, .calls_program = calls_program};
    operation->action = std::move(action);
    submit(stream, std::move(operation));
  }

  // A program that never waits must not grow the queues without end.
  void submit(Stream stream, std::unique_ptr<Operation> operation) {
    constexpr uint64_t kLongestQueue = 4096;
    if (fault != Fault::none) return;
    streams->submit(stream, std::move(operation));
    if (streams->acting() != nullptr) return;
    if (streams->next_number() % kLongestQueue == 0) check_memory_limit(machine->options.memory_limit, 0);
    for (int slices = 0; slices < 16 && streams->queued() > kLongestQueue; ++slices)
      run(streams->clock(), kTurnsInSlice, true);
  }

  Streams::Result run(const StreamClock& clock, uint64_t turns, bool may_stall) {
    if (before_running) before_running();
    if (fault != Fault::none) return Streams::Result::over;
    const DefaultFloatingPoint environment;
    try {
      const Streams::Result result = streams->run(clock, turns);
      const bool host_may_act = may_stall && (turns != kUnlimited || machine->watches.host_could_wake_any());
      if (result == Streams::Result::stalled && !host_may_act) streams->report_stall();
      return result;
    } catch (const DeviceFault& stopped) {
      stop(stopped.fault);
      return Streams::Result::over;
    } catch (const Refused&) {
      stop(Fault::illegal_instruction);
      throw;
    }
  }

  bool wait(const Wait& wait, uint64_t turns, bool may_stall) {
    machine->awaited = turns == kUnlimited ? &wait.ordered : nullptr;
    const Streams::Result result = run(wait.over, turns, may_stall);
    machine->awaited = nullptr;
    if (result != Streams::Result::over) return false;
    if (fault == Fault::none) streams->order_host_after(wait.ordered);
    return true;
  }

  void stop(Fault why) {
    fault = why;
    bytes_to_free = 0;
    machine->awaited = nullptr;
    streams->drop_all();
  }

  // The first operation that a pool's mark applies to.
  uint32_t marking_at() const {
    return streams->acting() != nullptr ? streams->acting()->number : streams->next_number();
  }

  // A block that a pool hands out is undefined for the work that comes after, not for what is still queued.
  void apply_pool_marks(uint32_t operation) {
    for (; !pool_marks.empty() && pool_marks.begin()->first <= operation; pool_marks.erase(pool_marks.begin())) {
      const AllocationInfo& block = pool_marks.begin()->second;
      Storage* storage = memory.find(block.address);
      if (storage != nullptr) storage->defined.forget(block.address - storage->address, block.size);
    }
  }

  // Likewise, peer access is for the work that comes after it was enabled.
  void admit_viewers(uint32_t operation) {
    for (; !new_viewers.empty() && new_viewers.front().from_operation <= operation; new_viewers.pop_front()) {
      if (Storage* storage = memory.find(new_viewers.front().address))
        storage->hidden_from = ~new_viewers.front().devices;
    }
  }

  FindingSink& findings;
  void (*add_observers)(Machine&);
  GlobalMemory memory;
  Linker linker{memory};
  DecodeSettings settings;
  uint32_t next_site = 0;
  std::map<const Symbol*, Kernel> kernels;
  std::vector<Kernel*> launched;
  uint64_t launches = 0;
  uint64_t checked_launches = 0;
  uint64_t bytes_to_free = 0;  // By queued operations.
  std::atomic<uint64_t>* instruction_total = nullptr;
  std::function<void()> before_running;
  std::function<std::optional<std::vector<Choice>>()> before_deciding;
  std::unique_ptr<Strategy> strategy;
  std::optional<Scheduler> scheduler;
  std::optional<Machine> machine;
  Context context;
  std::optional<Streams> streams;
  std::multimap<uint32_t, AllocationInfo> pool_marks;
  std::deque<Viewers> new_viewers;
  Fault fault = Fault::none;
};

System::System(FindingSink& findings, void (*add_observers)(Machine&))
    : state_(std::make_unique<State>(findings, add_observers)) {
  reset({});
}
System::~System() = default;

void System::reset(const Options& options) {
  State& state = *state_;
  state.streams.reset();
  state.memory.reset(0, false);  // Shadows go before the checker that made them.
  state.make_machine(options);
  const Machine& machine = *state.machine;
  const DecodeSettings settings{.as_written = machine.follows_every_step,
                                .launches_overlap = !state.follows_version_1(),
                                .directed = machine.director != nullptr,
                                .bind = machine.director != nullptr ? bind_directed
                                                                    : binder(machine.observers.heard<StepAccess>() ||
                                                                             machine.observers.heard<Requested>()),
                                .mutant = options.mutant};
  if (std::exchange(state.settings, settings) != settings) {
    for (auto& [symbol, kernel] : state.kernels) kernel.code.reset();
    state.next_site = 0;
  }
  state.start_again();
}

void System::clear() {
  state_->streams->drop_all();
  state_->memory.reset(0, false);
  state_->machine->observers.emit(DeviceReset{});
  state_->start_again();
}

void System::reschedule(uint64_t seed) {
  State& state = *state_;
  Options options = state.machine->options;
  options.schedule.seed = seed;
  const DeviceHeap heap = state.machine->heap;
  const uint64_t stack_limit = state.machine->stack_limit;
  std::vector<Image> images = std::move(state.machine->images);
  state.stop(Fault::none);
  state.memory.forget_history(seed);
  state.make_machine(options);
  state.machine->heap = heap;
  state.machine->stack_limit = stack_limit;
  state.machine->images = std::move(images);
  state.machine->streams = &*state.streams;
  state.streams->empty_devices();
  state.streams->order_host_after(state.streams->clock());
}

void System::summarise(Outcome& outcome) const {
  const Machine& machine = *state_->machine;
  outcome.launches = state_->launches;
  outcome.checked_launches = state_->checked_launches;
  outcome.instructions = state_->context.instructions;
  machine.scheduler.summarise(outcome);
  outcome.coverage.clear();
  outcome.profile.clear();
  outcome.mutants.clear();
  machine.observers.emit(Summing{outcome});
  for (const Kernel* kernel : state_->launched) {
    if (machine.options.list_mutants) std::ranges::move(kernel->code->mutants(), std::back_inserter(outcome.mutants));
  }
}

Program& System::load(std::vector<std::unique_ptr<ptx::Module>> modules, const Program* twin) {
  return state_->linker.load(std::move(modules), twin);
}

Kernel* System::find_kernel(Program& program, std::string_view name) {
  const Symbol* symbol = program.find(name);
  if (symbol == nullptr || symbol->function == nullptr || !symbol->function->is_kernel) return nullptr;
  return &state_->kernel_of(*symbol);
}

std::optional<AllocationInfo> System::find_variable(Program& program, std::string_view name) {
  const Symbol* symbol = program.find(name);
  return symbol != nullptr && symbol->storage != nullptr ? std::optional(info_of(*symbol->storage)) : std::nullopt;
}

const KernelInfo& System::info(Kernel& kernel) {
  state_->code_of(kernel);
  return kernel.info;
}

void System::set_registers(Kernel& kernel, uint32_t count) { kernel.registers = count; }

uint32_t System::registers(const Kernel& kernel) const { return state_->follows_version_1() ? 0 : kernel.registers; }

uint32_t System::blocks_per_multiprocessor(Kernel& kernel, uint32_t threads, uint32_t dynamic_shared) {
  return blocks_that_fit(state_->needs_of(kernel, threads, dynamic_shared));
}

uint32_t System::resident_blocks(Kernel& kernel, uint32_t threads, uint32_t dynamic_shared) {
  const DeviceShape& shape = state_->machine->options.device;
  const uint32_t fit = blocks_per_multiprocessor(kernel, threads, dynamic_shared) * shape.multiprocessors;
  return shape.max_resident_blocks != 0 ? std::min(fit, shape.max_resident_blocks) : fit;
}

// A program that allocates and frees in stream order, and never waits, must not hold all that memory at once.
uint64_t System::allocate(uint64_t size, MemoryType type, HostSite site) {
  constexpr uint64_t kMostBytesToFree = 16 << 20;
  if (state_->bytes_to_free > kMostBytesToFree && state_->streams->acting() == nullptr && !state_->follows_version_1())
    state_->run(state_->streams->clock(), kTurnsInSlice, true);
  const Storage* storage = state_->memory.allocate(size, type, site);
  return storage != nullptr ? storage->address : 0;
}

void System::adopt(void* host, uint64_t size, HostSite site) { state_->memory.adopt(host, size, site); }

std::optional<AllocationInfo> System::find_allocation(uint64_t address) const {
  if (const Mapping* first = state_->memory.find_mapping(address)) {
    uint64_t end = first->address;
    while (const Mapping* next = state_->memory.find_mapping(end)) end += next->size;
    return AllocationInfo{first->address, end - first->address};
  }
  const Storage* storage = state_->memory.find(address);
  return storage != nullptr && !storage->free_queued ? std::optional(info_of(*storage)) : std::nullopt;
}

uint64_t System::allocated_bytes() const { return state_->memory.allocated_bytes(); }
void System::set_heap_size(uint64_t bytes) { state_->machine->heap.size = bytes; }

void System::set_stack_size(uint64_t bytes) { state_->machine->stack_limit = bytes; }

void System::set_viewers(uint64_t address, uint32_t devices) {
  Storage* storage = state_->memory.find(address);
  if (storage == nullptr) return;
  storage->hidden_from |= ~devices;
  if (storage->hidden_from != ~devices || !state_->new_viewers.empty())
    state_->new_viewers.push_back({next_operation(), address, devices});
}

std::map<uint64_t, Mapping>& System::mappings() { return state_->memory.mappings(); }

uint64_t System::add_image(Image image) {
  state_->machine->images.push_back(std::move(image));
  return state_->machine->images.size();
}

void System::remove_image(uint64_t handle) {
  state_->machine->images.at(handle - 1).until_operation = next_operation();
}

void System::require_lifetime(uint64_t address) {
  if (!state_->follows_version_1()) state_->memory.find(address)->lifetime = std::make_unique<Lifetime>();
}

void System::require_wait(uint64_t address, Stream stream, uint32_t operations) {
  state_->memory.find(address)->lifetime =
      std::make_unique<Lifetime>(Lifetime{StreamOperation{.stream = stream, .sequence = operations - 1}});
}

void System::begin_lifetime(Stream stream, uint64_t address, Call call) {
  if (state_->follows_version_1()) return;
  state_->submit(stream, call, [this, address](const StreamOperation& operation) {
    sim::begin_lifetime(*state_->machine, operation, address);
  });
}

void System::end_lifetime(Stream stream, uint64_t address, Call call) {
  if (state_->follows_version_1()) return;
  state_->submit(stream, call, [this, address](const StreamOperation& operation) {
    sim::end_lifetime(*state_->machine, operation, address);
  });
}

std::vector<AllocationInfo> System::host_visible_memory() const {
  std::vector<AllocationInfo> all;
  for (const Storage* storage : state_->memory.host_visible()) all.push_back(info_of(*storage));
  return all;
}

uint32_t System::next_operation() const { return state_->streams->next_number(); }

bool System::host_is_after(const StreamClock& clock) const { return covers(state_->streams->host_clock(), clock); }

void System::host_accessed(const HostAccess& access, uint32_t next) {
  Storage* storage = state_->memory.find(access.address);
  if (storage == nullptr) return;
  note_undetermined("the host touches memory that it shares with the device, while work is queued");
  state_->machine->observers.emit(
      HostAccessed{*storage, access.address - storage->address, access, state_->streams->host_clock(), next});
}

void System::count_instructions_in(std::atomic<uint64_t>& total) { state_->instruction_total = &total; }

void System::before_running(std::function<void()> hook) { state_->before_running = std::move(hook); }

void System::mark_allocated(uint64_t address, uint64_t size, HostSite site) {
  Storage* storage = state_->memory.find(address);
  if (storage == nullptr || !storage->holds(address, size))
    throw Refused("a pool marked a block that does not lie within one allocation");
  if (!storage->pool) storage->pool = std::make_unique<PoolBlocks>();
  const uint32_t from = state_->marking_at();
  storage->pool->add({.offset = address - storage->address, .size = size, .from_operation = from, .allocated = site},
                     state_->streams->oldest_queued());
  state_->pool_marks.emplace(from, AllocationInfo{address, size});
}

void System::mark_freed(uint64_t address, HostSite site) {
  Storage* storage = state_->memory.find(address);
  if (storage != nullptr && storage->pool &&
      storage->pool->free(address - storage->address, state_->marking_at(), site))
    return;
  state_->findings.report({.kind = Kind::use_after_free,
                           .summary = "a pool frees a block that it has not handed out",
                           .locations = {{.action = "the pool's free", .actor = "the host", .host = site}}});
}

System::Stream System::create_stream() { return state_->streams->create(); }
void System::destroy_stream(Stream stream) { state_->streams->destroy(stream); }
StreamClock System::clock(Stream stream) const { return state_->streams->clock(stream); }
StreamClock System::clock() const { return state_->streams->clock(); }
void System::order_after(Stream stream, const StreamClock& clock) { state_->streams->order_after(stream, clock); }

void System::launch(Stream stream, Kernel& kernel, const LaunchShape& shape,
                    std::vector<std::vector<std::byte>> arguments, HostSite site) {
  state_->submit(stream, state_->make_launch(kernel, shape, std::move(arguments), site));
}

void System::copy(Stream stream, Transfer transfer, Call call) {
  const auto on_device = [&](uint64_t address) {
    return state_->memory.find(address) != nullptr || (address >= kSharedWindow && address < kHostVisibleEnd);
  };
  const Sides sides{on_device(transfer.to), on_device(transfer.from)};
  state_->submit(stream, call, [this, transfer = std::move(transfer), sides](const StreamOperation& operation) {
    run_copy(*state_->machine, operation, transfer, sides);
  });
}

void System::fill(Stream stream, Transfer area, uint32_t value, uint32_t element, Call call) {
  state_->submit(stream, call, [this, area = std::move(area), value, element](const StreamOperation& operation) {
    run_fill(*state_->machine, operation, area, value, element);
  });
}

void System::free(Stream stream, uint64_t address, Call call) {
  Storage* storage = state_->memory.find(address);
  const uint64_t size = storage != nullptr ? storage->size : 0;
  if (storage != nullptr) storage->free_queued = true;
  state_->bytes_to_free += size;
  state_->submit(stream, call, [this, address, size](const StreamOperation& operation) {
    state_->bytes_to_free -= size;
    run_free(*state_->machine, operation, address);
  });
}

void System::host_function(Stream stream, std::function<void()> function, Call call, bool is_programs) {
  if (is_programs) note_undetermined("a stream calls a function of the host's");
  state_->submit(
      stream, call,
      [this, function = std::move(function)](const StreamOperation&) {
        function();
        state_->machine->watches.wake_for_host(state_->memory);
      },
      is_programs);
}

void System::compute(Stream stream, uint32_t device, std::function<void(DeviceBytes&)> function, Call call) {
  state_->submit(stream, call, [this, device, function = std::move(function)](const StreamOperation& operation) {
    run_computation(*state_->machine, operation, device, function);
  });
}

void System::branch(Stream stream, uint64_t address, std::function<bool(uint32_t, Stream)> choose, Call call) {
  static constexpr uint64_t kStepsForRound = 1 << 14;
  auto operation = std::make_unique<Operation>();
  operation->info = {.name = call.function, .host = call.site};
  operation->action = [this, address](const StreamOperation& node) {
    std::array<std::byte, sizeof(uint32_t)> word{};
    run_computation(*state_->machine, node, 0, [&](DeviceBytes& bytes) { bytes.read(address, word); });
  };
  operation->resume = [this, address, choose = std::move(choose), info = &operation->info,
                       side = std::optional<Stream>(), rounds = uint64_t{0}]() mutable {
    Machine& machine = *state_->machine;
    if (++rounds > std::max<uint64_t>(machine.options.max_steps / kStepsForRound, kStepsForRound)) {
      machine.fail(Fault::hang,
                   {.kind = Kind::hang,
                    .summary = fmt::format("a graph's while node has gone round {} times", rounds - 1),
                    .locations = {locate(*info)},
                    .advice = "a cudaGraphSetConditional that ends the loop. If it does end, raise --max-steps."});
    }
    if (!side) side = create_stream();
    uint32_t value = 0;
    if (const Storage* word = state_->memory.find(address)) std::memcpy(&value, word->data, sizeof value);
    const bool again = choose(value, *side);
    if (!again) destroy_stream(*side);
    return again;
  };
  state_->submit(stream, std::move(operation));
}

bool System::synchronize(const Wait& wait, bool may_stall) { return state_->wait(wait, kUnlimited, may_stall); }
bool System::query(const Wait& wait) {
  if (!host_is_after(wait.over)) note_undetermined("the host asks whether work is done, and does not wait for it");
  return state_->wait(wait, kTurnsInSlice, true);
}

bool System::advance() {
  return state_->streams->queued() != 0 &&
         state_->run(state_->streams->clock(), kTurnsInSlice, true) != Streams::Result::stalled;
}

void System::before_deciding(std::function<std::optional<std::vector<Choice>>()> hook) {
  state_->before_deciding = std::move(hook);
}

void System::note_undetermined(std::string_view what) { state_->machine->observers.emit(Undetermined{what}); }

Fault System::fault() const { return state_->fault; }
std::optional<Finding> System::take_abort() { return std::exchange(state_->machine->abort, std::nullopt); }

uint64_t System::queued_launches() const { return state_->streams->queued_launches(); }

bool System::is_checked(const Kernel& kernel) const { return kernel.checked; }

uint64_t System::nanoseconds() const { return state_->context.cycles() / Context::kCyclesPerNanosecond; }

}  // namespace simtcheck::sim
