// A graph's shape, and launching it. Every edge is a full dependency, whatever its cudaGraphEdgeData allows.
#include "sim/api/capture.h"
#include "sim/api/graph.h"
#include "sim/api/runtime/versioned.h"

namespace simtcheck::sim::runtime {
namespace {

// With no list to fill, only counts.
void list_nodes(const std::vector<Node*>& nodes, cudaGraphNode_t* list, cudaGraphEdgeData* edges, size_t* count) {
  const size_t room = list ? given(count) : 0;
  for (size_t i = 0; i < room; ++i) list[i] = i < nodes.size() ? nodes[i]->handle() : nullptr;
  if (edges) std::fill_n(edges, room, cudaGraphEdgeData{});
  given(count) = list ? std::min(room, nodes.size()) : nodes.size();
}

template <class Predicate>
std::vector<Node*> nodes_where(const Graph& graph, const Predicate& wanted) {
  std::vector<Node*> nodes;
  for (const auto& node : graph.nodes)
    if (wanted(*node)) nodes.push_back(node.get());
  return nodes;
}

cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags) {
  find<Graph>(graph).in_order();
  auto& exec = create<GraphExec>();
  exec.graph = find<Graph>(graph).clone();
  exec.flags = flags;
  return exec.handle();
}

std::vector<size_t> dependency_indices(const Node& node, const std::map<const Node*, size_t>& indices) {
  std::vector<size_t> result(node.after.size());
  std::ranges::transform(node.after, result.begin(), [&](const Node* dependency) { return indices.at(dependency); });
  return result;
}

// Nodes are paired in the order of their making.
cudaGraphExecUpdateResultInfo compare(const Graph& old, const Graph& fresh) {
  if (old.nodes.size() != fresh.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  std::map<const Node*, size_t> indices;
  for (size_t i = 0; i < old.nodes.size(); ++i) indices[old.nodes[i].get()] = indices[fresh.nodes[i].get()] = i;
  for (size_t i = 0; i < old.nodes.size(); ++i) {
    const Node& before = *old.nodes[i];
    const Node& after = *fresh.nodes[i];
    if (dependency_indices(before, indices) != dependency_indices(after, indices))
      return {cudaGraphExecUpdateErrorTopologyChanged, after.handle()};
    if (before.work.index() != after.work.index()) return {cudaGraphExecUpdateErrorNodeTypeChanged, after.handle()};
    const auto* child = std::get_if<ChildWork>(&before.work);
    if (!child) continue;
    if (const auto inner = compare(*child->graph, *std::get<ChildWork>(after.work).graph); inner.result) return inner;
  }
  return {cudaGraphExecUpdateSuccess};
}

Node& switchable(cudaGraphExec_t exec, cudaGraphNode_t original) {
  Node& node = find<GraphExec>(exec).graph->copy_of(original);
  require(node_type(node.work) <= cudaGraphNodeTypeMemset);
  return node;
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return api(__func__, [&] {
    require(graph && flags == 0);
    *graph = create<Graph>().handle();
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api(__func__, [&] { destroy(find<Graph>(graph)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api(__func__, [&] { given(clone) = adopt(find<Graph>(graph).clone()).handle(); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* copy, cudaGraphNode_t original,
                                                      cudaGraph_t clone) {
  return api(__func__, [&] { given(copy) = find<Graph>(clone).copy_of(original).handle(); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return api(__func__, [&] { find<Node>(node).graph->remove(find<Node>(node)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api(__func__, [&] { given(type) = node_type(find<Node>(node).work); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  const auto any = [](const Node&) { return true; };
  return api(__func__, [&] { list_nodes(nodes_where(find<Graph>(graph), any), nodes, nullptr, count); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  const auto is_root = [](const Node& node) { return node.after.empty(); };
  return api(__func__, [&] { list_nodes(nodes_where(find<Graph>(graph), is_root), nodes, nullptr, count); });
}

cudaError_t get_dependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges, size_t* count) {
  return api("cudaGraphNodeGetDependencies", [&] { list_nodes(find<Node>(node).after, nodes, edges, count); });
}

cudaError_t get_dependents(cudaGraphNode_t handle, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges, size_t* count) {
  return api("cudaGraphNodeGetDependentNodes", [&] {
    const auto& node = find<Node>(handle);
    const auto follows = [&](const Node& other) { return std::ranges::count(other.after, &node) != 0; };
    list_nodes(nodes_where(*node.graph, follows), nodes, edges, count);
  });
}

cudaError_t get_edges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* edges,
                      size_t* count) {
  return api("cudaGraphGetEdges", [&] {
    require(!from == !to);
    std::vector<Node*> sources;
    std::vector<Node*> targets;
    for (const auto& node : find<Graph>(graph).nodes) {
      sources.insert(sources.end(), node->after.begin(), node->after.end());
      targets.resize(sources.size(), node.get());
    }
    size_t room = given(count);
    list_nodes(sources, from, edges, &room);
    list_nodes(targets, to, nullptr, count);
  });
}

cudaError_t add_dependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                             const cudaGraphEdgeData*, size_t count) {
  return api("cudaGraphAddDependencies", [&] {
    for (size_t i = 0; i < count; ++i) {
      Node& source = find<Graph>(graph).member(given(from, count)[i]);
      Node& target = find<Graph>(graph).member(given(to, count)[i]);
      require(&source != &target && std::ranges::count(target.after, &source) == 0);
      target.after.push_back(&source);
    }
  });
}

cudaError_t remove_dependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                const cudaGraphEdgeData*, size_t count) {
  return api("cudaGraphRemoveDependencies", [&] {
    for (size_t i = 0; i < count; ++i) {
      Node& target = find<Graph>(graph).member(given(to, count)[i]);
      require(std::erase(target.after, &find<Node>(given(from, count)[i])) == 1);
    }
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long flags) {
  return api(__func__, [&] { given(exec) = instantiate(graph, flags); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* exec, cudaGraph_t graph,
                                                           unsigned long long flags) {
  return api(__func__, [&] { given(exec) = instantiate(graph, flags); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* exec, cudaGraph_t graph,
                                                            cudaGraphInstantiateParams* parameters) {
  return api(__func__, [&] {
    given(parameters).result_out = cudaGraphInstantiateError;
    parameters->errNode_out = nullptr;
    given(exec) = instantiate(graph, parameters->flags);
    parameters->result_out = cudaGraphInstantiateSuccess;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
  return api(__func__, [&] { destroy(find<GraphExec>(exec)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long* flags) {
  return api(__func__, [&] { given(flags) = find<GraphExec>(exec).flags; });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t on) {
  return api(__func__, [&] {
    find<GraphExec>(exec);
    forbid_capture_of(stream(on));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t on) {
  return api(__func__, [&] {
    const ChildWork work{find<GraphExec>(exec).graph};
    forbid_capture_of(stream(on));
    stream(on).submit(work);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph,
                                                 cudaGraphExecUpdateResultInfo* info) {
  return api(__func__, [&] {
    const Graph& old = *find<GraphExec>(exec).graph;
    const auto fresh = find<Graph>(graph).clone();
    given(info) = compare(old, find<Graph>(graph));
    require(info->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    for (size_t i = 0; i < old.nodes.size(); ++i) {
      old.nodes[i]->work = std::move(fresh->nodes[i]->work);
      old.nodes[i]->call = fresh->nodes[i]->call;
    }
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled) {
  return api(__func__, [&] { switchable(exec, node).enabled = enabled != 0; });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned* enabled) {
  return api(__func__, [&] { given(enabled) = switchable(exec, node).enabled; });
}

}  // namespace simtcheck::sim::runtime
