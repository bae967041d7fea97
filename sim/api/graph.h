// CUDA graphs. An executable graph is a copy whose nodes remember where they came from.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim/api/context.h"
#include "sim/api/work.h"

namespace simtcheck::sim::runtime {

struct Node : ObjectWith<cudaGraphNode_t> {
  Graph* graph = nullptr;
  Work work;
  Call call;
  std::vector<Node*> after;
  cudaGraphNode_t original = nullptr;  // In a copy.
  bool enabled = true;
  std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue> attributes;
  std::vector<void*> argument_pointers;  // Lent out by cudaGraphKernelNodeGetParams.
};

struct Graph : ObjectWith<cudaGraph_t> {
  ~Graph() override;

  Node& add(Work work, std::span<const cudaGraphNode_t> dependencies);
  void remove(const Node& node);
  Node& member(cudaGraphNode_t handle);
  Node& copy_of(cudaGraphNode_t original);
  std::unique_ptr<Graph> clone() const;

  // Every node after its dependencies. Fails if they form a cycle, here or in a child graph.
  std::vector<Node*> in_order() const;
  // Queues every node after what `queue` holds, and what follows on `queue` after every node.
  void enqueue(System::Stream queue);

  std::vector<std::unique_ptr<Node>> nodes;  // Oldest first.

 private:
  System::Stream side_queue(size_t index);

  // Branches run on these, so that nothing orders them but the graph's own edges.
  std::vector<System::Stream> side_queues_;
  uint64_t epoch_ = 0;
  StreamClock last_launch_;
};

struct GraphExec : ObjectWith<cudaGraphExec_t> {
  std::shared_ptr<Graph> graph;
  unsigned long long flags = 0;
};

// Work for a node that holds its own copy of `graph`.
ChildWork child_work(const Graph& graph);

}  // namespace simtcheck::sim::runtime
