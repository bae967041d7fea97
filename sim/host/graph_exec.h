// Executable graphs. Each holds a copy of the graph that it was made from.
#pragma once

#include "sim/host/graph.h"

namespace simtcheck::sim::host {

struct Stream;

struct GraphUpdate {
  enum class Result : uint8_t { done, topology_changed, node_type_changed };
  Result result = Result::done;
  Handle node = Handle::none;  // The first in the new graph that differs, if one can be named.
};

struct GraphExec final : Resource {
  GraphExec(Context& context, const Graph& original, uint64_t flags);

  void launch(Caller& caller, Stream& on) const;
  // Takes the work of a graph of the same shape. For any other, it changes nothing.
  GraphUpdate update(const Graph& fresh) const;
  // Fails unless the node is of a type that may be disabled.
  Node& switchable(Handle original) const;

  const std::shared_ptr<Graph> graph;
  const uint64_t flags;  // As the program gave them.
};

// Fails if the graph has a cycle.
GraphExec& instantiate(Context& context, const Graph& graph, uint64_t flags);

}  // namespace simtcheck::sim::host
