// What can be queued on a stream or kept in a graph node. The functions that make work check their arguments.
#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "sim/api/entry.h"
#include "sim/exec/system.h"

namespace simtcheck::sim::runtime {

struct Function;
struct Graph;

struct EmptyWork {};

struct KernelWork {
  Function* function = nullptr;
  const void* as_given = nullptr;
  LaunchShape shape;
  std::vector<std::vector<std::byte>> arguments;
};

enum class Side : uint8_t { pageable, pinned, managed, device };

struct CopyWork {
  cudaMemcpy3DParms box{};
  Side to = Side::device;
  Side from = Side::device;
  std::shared_ptr<const void> staging;
};

struct FillWork {
  cudaMemsetParams area{};
  Side side = Side::device;
};

struct HostWork {
  std::function<void()> run;
  bool is_programs = false;
  cudaHostNodeParams as_given{};
};

struct ChildWork {
  std::shared_ptr<Graph> graph;
};

struct RecordWork {
  cudaEvent_t event = nullptr;
};

struct WaitWork {
  cudaEvent_t event = nullptr;
};

// A graph's allocation is made when its node is, and stays for every launch. These two only order other nodes.
struct AllocateWork {
  cudaMemAllocNodeParams as_given{};
};
struct FreeWork {
  void* pointer = nullptr;
};

// In the order of cudaGraphNodeType, as far as that has no gaps.
using Work = std::variant<KernelWork, CopyWork, FillWork, HostWork, ChildWork, EmptyWork, WaitWork, RecordWork,
                          AllocateWork, FreeWork>;

cudaGraphNodeType node_type(const Work& work);

KernelWork kernel_work(const void* function, dim3 grid, dim3 block, size_t shared, void** arguments);
void make_cooperative(KernelWork& work);
// Throws Refused for a cluster of more than one block.
void apply_attribute(KernelWork& work, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);

CopyWork copy_work(const cudaMemcpy3DParms& box);
CopyWork copy_work(void* to, const void* from, size_t size, cudaMemcpyKind kind);
CopyWork copy_to_symbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind);
CopyWork copy_from_symbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind);
bool is_empty(const CopyWork& copy);
// Takes the bytes of a host source now, so that the program may change them before the copy runs.
void stage(CopyWork& copy);
std::vector<Transfer> transfers(const CopyWork& copy);

FillWork fill_work(const cudaMemsetParams& area);
HostWork program_callback(std::function<void()> callback);
HostWork host_work(const cudaHostNodeParams& function);

// Hands the work to one of the device's queues, with no rule of order but the queue's own.
void enqueue(System::Stream queue, Work work, const Call& call);

}  // namespace simtcheck::sim::runtime
