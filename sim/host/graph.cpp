#include "sim/host/graph.h"

#include <algorithm>
#include <unordered_map>

#include "sim/host/copy_checks.h"
#include "sim/host/launches.h"

namespace simtcheck::sim::host {
namespace {

template <class Predicate>
std::vector<Node*> nodes_where(const Graph& graph, const Predicate& wanted) {
  std::vector<Node*> nodes;
  for (const auto& node : graph.nodes)
    if (wanted(*node)) nodes.push_back(node.get());
  return nodes;
}

}  // namespace

Node::Node(Graph& graph) : Resource(graph.context), graph(graph) {}

void Node::replace(Work fresh) {
  require(work.index() == fresh.index());
  if (auto* launch = std::get_if<KernelWork>(&fresh)) {
    const LaunchShape& old = std::get<KernelWork>(work).shape;
    set_cooperative(process(), *launch, old.cooperative);
    launch->shape.starts_early = old.starts_early;
  }
  keep_host_pointers(fresh);
  work = std::move(fresh);
}

std::vector<Node*> Node::dependents() const {
  return nodes_where(graph, [&](const Node& other) { return std::ranges::count(other.after, this) != 0; });
}

Graph::~Graph() {
  if (epoch_ != process().run.epoch()) return;  // The simulator has dropped them.
  for (const System::Stream queue : side_queues_) process().system().destroy_stream(queue);
}

Node& Graph::member(Handle handle) {
  auto& node = process().handles.find<Node>(handle);
  require(&node.graph == this);
  return node;
}

Node& Graph::copy_of(Handle original) {
  const auto found = std::ranges::find(nodes, original, &Node::original);
  require(original != Handle::none && found != nodes.end());
  return **found;
}

Node& Graph::add(const Caller& caller, Work work, std::span<const Handle> dependencies) {
  auto node = std::make_unique<Node>(*this);
  for (const Handle dependency : dependencies) {
    require(std::ranges::count(node->after, &member(dependency)) == 0);
    node->after.push_back(&member(dependency));
  }
  keep_host_pointers(work);
  node->work = std::move(work);
  node->call = caller.call();
  return *nodes.emplace_back(std::move(node));
}

void Graph::remove(const Node& node) {
  for (const auto& other : nodes) std::erase(other->after, &node);
  std::erase_if(nodes, [gone = &node](const auto& other) { return other.get() == gone; });
}

void Graph::add_edge(Handle from, Handle to) {
  Node& source = member(from);
  Node& target = member(to);
  require(&source != &target && std::ranges::count(target.after, &source) == 0);
  target.after.push_back(&source);
}

void Graph::remove_edge(Handle from, Handle to) { require(std::erase(member(to).after, &member(from)) == 1); }

std::vector<Node*> Graph::all_nodes() const {
  return nodes_where(*this, [](const Node&) { return true; });
}

std::vector<Node*> Graph::roots() const {
  return nodes_where(*this, [](const Node& node) { return node.after.empty(); });
}

Graph::Edges Graph::edges() const {
  Edges edges;
  for (const auto& node : nodes) {
    edges.from.insert(edges.from.end(), node->after.begin(), node->after.end());
    edges.to.resize(edges.from.size(), node.get());
  }
  return edges;
}

std::unique_ptr<Graph> Graph::clone() const {
  auto copy = std::make_unique<Graph>(context);
  std::unordered_map<const Node*, Node*> twins;
  for (const auto& node : nodes) {
    Node& twin = *copy->nodes.emplace_back(std::make_unique<Node>(*copy));
    const auto* child = std::get_if<ChildWork>(&node->work);
    twin.work = child ? child_work(*child->graph) : node->work;
    twin.call = node->call;
    twin.original = node->handle();
    twins[node.get()] = &twin;
  }
  for (const auto& node : nodes)
    for (const Node* dependency : node->after) twins[node.get()]->after.push_back(twins[dependency]);
  return copy;
}

std::vector<Node*> Graph::in_order() const {
  std::unordered_map<const Node*, std::vector<Node*>> dependents;
  std::unordered_map<const Node*, size_t> done_before;
  std::vector<Node*> order;
  for (const auto& node : nodes) {
    if (const auto* child = std::get_if<ChildWork>(&node->work)) child->graph->in_order();
    if (node->after.empty()) order.push_back(node.get());
    for (const Node* dependency : node->after) dependents[dependency].push_back(node.get());
  }
  for (size_t i = 0; i < order.size(); ++i)
    for (Node* next : dependents[order[i]])
      if (++done_before[next] == next->after.size()) order.push_back(next);
  require(order.size() == nodes.size());
  return order;
}

System::Stream Graph::side_queue(size_t index) {
  epoch_ = process().run.epoch();
  if (index == side_queues_.size()) side_queues_.push_back(process().system().create_stream());
  return side_queues_[index];
}

void Graph::enqueue(System::Stream queue) {
  struct Queued {
    std::optional<System::Stream> open_queue;  // Set while the node is the last on its queue.
    StreamClock clock;
  };
  System& system = process().system();
  system.order_after(queue, last_launch_);  // Launches of one graph never overlap.
  const StreamClock start = system.clock(queue);
  std::unordered_map<const Node*, Queued> queued;
  size_t side_queues = 0;
  for (const Node* node : in_order()) {
    std::optional<System::Stream> chosen;
    StreamClock after = start;
    if (queued.empty()) chosen = queue;
    const auto* launch = std::get_if<KernelWork>(&node->work);
    const bool may_overlap = launch != nullptr && launch->shape.starts_early && node->after.size() == 1;
    for (const Node* dependency : node->after) {
      if (!chosen) chosen.swap(queued[dependency].open_queue);
      if (!may_overlap || !chosen) join(after, queued[dependency].clock);
    }
    if (!chosen) chosen = side_queue(side_queues++);
    system.order_after(*chosen, after);
    if (node->enabled) host::enqueue(process(), *chosen, node->work, node->call);
    queued[node] = {chosen, system.clock(*chosen)};
    join(last_launch_, queued[node].clock);
  }
  system.order_after(queue, last_launch_);
}

ChildWork child_work(const Graph& graph) { return {graph.clone()}; }

}  // namespace simtcheck::sim::host
