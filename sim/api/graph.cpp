#include "sim/api/graph.h"

#include <unordered_map>

#include "sim/api/simulation.h"
#include "sim/api/streams.h"

namespace simtcheck::sim::runtime {

Graph::~Graph() {
  if (epoch_ != simulation().epoch()) return;  // The device has dropped them.
  for (const System::Stream queue : side_queues_) device().destroy_stream(queue);
}

Node& Graph::member(cudaGraphNode_t handle) {
  auto& node = find<Node>(handle);
  require(node.graph == this);
  return node;
}

Node& Graph::copy_of(cudaGraphNode_t original) {
  const auto found = std::ranges::find(nodes, original, &Node::original);
  require(original && found != nodes.end());
  return **found;
}

Node& Graph::add(Work work, std::span<const cudaGraphNode_t> dependencies) {
  auto node = std::make_unique<Node>();
  for (cudaGraphNode_t dependency : dependencies) {
    require(std::ranges::count(node->after, &member(dependency)) == 0);
    node->after.push_back(&member(dependency));
  }
  node->graph = this;
  node->work = std::move(work);
  node->call = current_call();
  return *nodes.emplace_back(std::move(node));
}

void Graph::remove(const Node& node) {
  for (const auto& other : nodes) std::erase(other->after, &node);
  std::erase_if(nodes, [gone = &node](const auto& other) { return other.get() == gone; });
}

std::unique_ptr<Graph> Graph::clone() const {
  auto copy = std::make_unique<Graph>();
  std::unordered_map<const Node*, Node*> twins;
  for (const auto& node : nodes) {
    Node& twin = *copy->nodes.emplace_back(std::make_unique<Node>());
    const auto* child = std::get_if<ChildWork>(&node->work);
    twin.graph = copy.get();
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
  epoch_ = simulation().epoch();
  if (index == side_queues_.size()) side_queues_.push_back(device().create_stream());
  return side_queues_[index];
}

void Graph::enqueue(System::Stream queue) {
  struct Queued {
    std::optional<System::Stream> open_queue;  // Set while the node is the last on its queue.
    StreamClock clock;
  };
  device().order_after(queue, last_launch_);  // Launches of one graph never overlap.
  const StreamClock start = device().clock(queue);
  std::unordered_map<const Node*, Queued> queued;
  size_t side_queues = 0;
  for (const Node* node : in_order()) {
    std::optional<System::Stream> chosen;
    StreamClock after = start;
    if (queued.empty()) chosen = queue;
    for (const Node* dependency : node->after) {
      join(after, queued[dependency].clock);
      if (!chosen) chosen.swap(queued[dependency].open_queue);
    }
    if (!chosen) chosen = side_queue(side_queues++);
    device().order_after(*chosen, after);
    if (node->enabled) runtime::enqueue(*chosen, node->work, node->call);
    queued[node] = {chosen, device().clock(*chosen)};
    join(last_launch_, queued[node].clock);
  }
  device().order_after(queue, last_launch_);
}

ChildWork child_work(const Graph& graph) { return {graph.clone()}; }

}  // namespace simtcheck::sim::runtime
