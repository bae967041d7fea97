// Graphs of work. Every edge is a full dependency, but the only one into a kernel that may start early.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim/host/caller.h"
#include "sim/host/work.h"

namespace simtcheck::sim::host {

struct Node final : Resource {
  explicit Node(Graph& graph);

  // These two fail for work of another type than the node's.
  template <class Type>
  Type& work_as() {
    require(std::holds_alternative<Type>(work));
    return std::get<Type>(work);
  }
  void replace(Work fresh);

  std::vector<Node*> dependents() const;

  Graph& graph;
  Work work;
  Call call;
  std::vector<Node*> after;
  Handle original = Handle::none;  // In a copy.
  bool enabled = true;
  LaunchAttributes attributes;
  std::vector<void*> argument_pointers;  // Lent to the program when it asks for a kernel's parameters.
};

struct Graph final : Resource {
  struct Edges {
    std::vector<Node*> from;
    std::vector<Node*> to;
  };

  using Resource::Resource;
  ~Graph() override;

  Node& add(const Caller& caller, Work work, std::span<const Handle> dependencies);
  void remove(const Node& node);
  void add_edge(Handle from, Handle to);
  void remove_edge(Handle from, Handle to);

  Node& member(Handle handle);
  Node& copy_of(Handle original);
  std::vector<Node*> all_nodes() const;
  std::vector<Node*> roots() const;
  Edges edges() const;
  // Its nodes remember where they came from.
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

// Work for a node that holds its own copy of `graph`.
ChildWork child_work(const Graph& graph);

}  // namespace simtcheck::sim::host
