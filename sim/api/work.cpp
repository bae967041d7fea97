#include "sim/api/work.h"

#include "sim/api/graph.h"
#include "sim/api/modules.h"
#include "sim/api/simulation.h"
#include "sim/api/streams.h"
#include "sim/api/waiting.h"

namespace simtcheck::sim::runtime {
namespace {

struct Enqueue {
  System::Stream queue;
  const Call& call;

  void operator()(KernelWork& launch) const {
    device().launch(queue, launch.function->kernel(), launch.shape, std::move(launch.arguments), call.site);
    simulation().count_launch();
    if (host_shares_memory()) watch_for_silent_host();
  }

  void operator()(CopyWork& copy) const {
    for (Transfer& transfer : transfers(copy)) device().copy(queue, std::move(transfer), call);
    if (copy.to == Side::pinned || copy.to == Side::managed) watch_for_silent_host();
  }

  void operator()(FillWork& fill) const {
    const cudaMemsetParams& area = fill.area;
    const Transfer rows{.to = address_of(area.dst),
                        .width = area.width * area.elementSize,
                        .rows = area.height,
                        .to_pitch = area.pitch};
    device().fill(queue, rows, area.value, area.elementSize, call);
    if (fill.side != Side::device) watch_for_silent_host();
  }

  void operator()(HostWork& host) const {
    device().host_function(queue, std::move(host.run), call);
    if (host.is_programs) watch_for_silent_host();
  }

  void operator()(ChildWork& child) const { child.graph->enqueue(queue); }
  void operator()(RecordWork& record) const { find<Event>(record.event).record(queue); }
  void operator()(WaitWork& wait) const { device().order_after(queue, find<Event>(wait.event).clock); }
  void operator()(EmptyWork&) const {}
  void operator()(AllocateWork&) const {}
  void operator()(FreeWork&) const {}
};

}  // namespace

cudaGraphNodeType node_type(const Work& work) {
  if (std::holds_alternative<AllocateWork>(work)) return cudaGraphNodeTypeMemAlloc;
  if (std::holds_alternative<FreeWork>(work)) return cudaGraphNodeTypeMemFree;
  return static_cast<cudaGraphNodeType>(work.index());
}

HostWork program_callback(std::function<void()> callback) {
  // Once main has returned, what the function would touch may be gone, and a GPU need not run it either.
  const auto run = [callback = std::move(callback)] {
    if (!simulation().is_exiting()) callback();
  };
  return {run, true};
}

HostWork host_work(const cudaHostNodeParams& function) {
  require(function.fn != nullptr);
  HostWork work = program_callback([function] { function.fn(function.userData); });
  work.as_given = function;
  return work;
}

void enqueue(System::Stream queue, Work work, const Call& call) { std::visit(Enqueue{queue, call}, work); }

}  // namespace simtcheck::sim::runtime
