#include "sim/order/view.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <boost/pool/pool.hpp>
#include <utility>

namespace simtcheck::sim::order {
namespace {

using Pointer = boost::intrusive_ptr<ViewNode>;

// A node made by a join continues the line of one of its inputs, if no other node has. Within a line, a later version
// knows all that an earlier one does, so most joins with an old copy of a growing view end at the root.
struct Version {
  uint64_t line : 44 = 0;
  uint64_t step : 20 = 0;
};
constexpr uint64_t kLastStep = (1 << 20) - 1;

struct Node : ViewNode {
  bool continued = false;
  Version version;
  std::array<Version, 2> includes{};  // Of other nodes that this one was last found to include.
};

template <class T>
struct Pooled {  // NOLINT(bugprone-crtp-constructor-accessibility): it has no state to misuse.
  static void* operator new(size_t /*size*/);
  static void operator delete(void* memory);
};

using Marks = boost::container::small_vector<Mark, 2>;

struct Leaf : Node, Pooled<Leaf> {
  Epoch floor = 0;
  Marks marks;  // By agent, then latest first. An agent's marks share no lane.
};

struct Branch : Node, Pooled<Branch> {
  Pointer low;
  Pointer high;
};

// Nodes come and go by the million, and in bursts that the general allocator handles badly.
struct Forest {
  template <class T>
  boost::pool<>& pool() {
    return std::is_same_v<T, Leaf> ? leaves : branches;
  }

  boost::pool<> leaves{sizeof(Leaf), 32, 4096};
  boost::pool<> branches{sizeof(Branch), 32, 4096};
  uint64_t lines = 0;
};

[[gnu::tls_model("initial-exec")]] thread_local Forest* own_forest = nullptr;

Forest& forest() {
  static auto* const common = new Forest;  // Views may outlive static objects.
  return own_forest != nullptr ? *own_forest : *common;
}

template <class T>
void* Pooled<T>::operator new(size_t /*size*/) {
  void* memory = forest().pool<T>().malloc();
  return memory != nullptr ? memory : throw std::bad_alloc();
}

template <class T>
void Pooled<T>::operator delete(void* memory) {
  forest().pool<T>().free(memory);
}

Node& node(const Pointer& p) { return static_cast<Node&>(*p); }
const Leaf& leaf(const ViewNode& n) { return static_cast<const Leaf&>(n); }
const Branch& branch(const ViewNode& n) { return static_cast<const Branch&>(n); }

Version new_line() { return {++forest().lines, 0}; }

bool includes(const Node& a, const Node& b) {
  const auto reaches = [&](Version v) { return v.line == b.version.line && v.step >= b.version.step; };
  return reaches(a.version) || reaches(a.includes[0]) || reaches(a.includes[1]);
}

void remember_inclusion(Node& a, const Node& b) { a.includes = {b.version, a.includes[0]}; }

void descend_from(Node& made, Node& a, Node& b) {
  made.includes = {a.version, b.version};
  for (Node* parent : {&a, &b}) {
    if (parent->continued || parent->version.step == kLastStep || parent->bit != made.bit) continue;
    parent->continued = true;
    made.version = parent->version;
    ++made.version.step;
    return;
  }
  made.version = new_line();
}

BlockId bits_above(BlockId block, BlockId bit) { return block & ~(bit | (bit - 1)); }
bool holds(const ViewNode& n, BlockId block) { return bits_above(block, n.bit) == n.prefix; }

bool in_order(const Mark& a, const Mark& b) { return a.agent != b.agent ? a.agent < b.agent : a.before > b.before; }

// Reduces sorted marks to the one form that their knowledge has.
void normalise(auto& marks, Epoch floor) {
  size_t kept = 0;
  LaneMask taken = 0;
  for (Mark mark : marks) {
    const bool same_agent = kept > 0 && marks[kept - 1].agent == mark.agent;
    if (!same_agent) taken = 0;
    mark.lanes &= ~taken;
    if (mark.lanes == 0 || (mark.agent < kMaxWarps && mark.before <= floor)) continue;
    taken |= mark.lanes;
    if (same_agent && marks[kept - 1].before == mark.before) {
      marks[kept - 1].lanes |= mark.lanes;
    } else {
      marks[kept++] = mark;
    }
  }
  marks.resize(kept);
}

Pointer make_leaf(BlockId block, Epoch floor, const auto& marks) {
  auto* made = new Leaf;
  made->prefix = block;
  made->floor = floor;
  made->marks.assign(marks.begin(), marks.end());
  return made;
}

Pointer make_branch(BlockId bit, Pointer low, Pointer high) {
  auto* made = new Branch;
  made->bit = bit;
  made->prefix = bits_above(low->prefix, bit);
  made->low = std::move(low);
  made->high = std::move(high);
  return made;
}

Pointer join(const Pointer& a, const Pointer& b);

Pointer join_leaves(const Pointer& a, const Pointer& b) {
  const Leaf& x = leaf(*a);
  const Leaf& y = leaf(*b);
  const Epoch floor = std::max(x.floor, y.floor);
  boost::container::small_vector<Mark, 128> marks(x.marks.size() + y.marks.size(), boost::container::default_init);
  std::merge(x.marks.begin(), x.marks.end(), y.marks.begin(), y.marks.end(), marks.begin(), in_order);
  normalise(marks, floor);
  if (floor == x.floor && std::ranges::equal(marks, x.marks)) return a;
  if (floor == y.floor && std::ranges::equal(marks, y.marks)) return b;
  return make_leaf(a->prefix, floor, marks);
}

// `inner` spans the same blocks as `outer`, or lies in one of its halves.
Pointer join_nested(const Pointer& outer, const Pointer& inner) {
  const Branch& x = branch(*outer);
  const bool level = inner->bit == x.bit;
  const bool upper = (inner->prefix & x.bit) != 0;
  Pointer low = level ? join(x.low, branch(*inner).low) : upper ? x.low : join(x.low, inner);
  Pointer high = level ? join(x.high, branch(*inner).high) : upper ? join(x.high, inner) : x.high;
  if (low == x.low && high == x.high) return outer;
  if (level && low == branch(*inner).low && high == branch(*inner).high) return inner;
  return make_branch(x.bit, std::move(low), std::move(high));
}

Pointer join_shapes(const Pointer& a, const Pointer& b) {
  if (a->bit == 0 && b->bit == 0 && a->prefix == b->prefix) return join_leaves(a, b);
  if (a->bit != 0 && a->bit >= b->bit && holds(*a, b->prefix)) return join_nested(a, b);
  if (b->bit > a->bit && holds(*b, a->prefix)) return join_nested(b, a);
  const BlockId bit = std::bit_floor(a->prefix ^ b->prefix);
  return (a->prefix & bit) == 0 ? make_branch(bit, a, b) : make_branch(bit, b, a);
}

Pointer join(const Pointer& a, const Pointer& b) {
  if (includes(node(a), node(b))) return a;
  if (includes(node(b), node(a))) return b;
  Pointer joined = join_shapes(a, b);
  if (joined == a) {
    remember_inclusion(node(a), node(b));
  } else if (joined == b) {
    remember_inclusion(node(b), node(a));
  } else {
    descend_from(node(joined), node(a), node(b));
  }
  return joined;
}

std::optional<BlockId> first_leaf_from(const ViewNode& n, BlockId block) {
  if (n.bit == 0) return n.prefix >= block ? std::optional(n.prefix) : std::nullopt;
  if ((n.prefix | n.bit | (n.bit - 1)) < block) return std::nullopt;
  const auto low = first_leaf_from(*branch(n).low, block);
  return low ? low : first_leaf_from(*branch(n).high, block);
}

}  // namespace

OwnViews::OwnViews() { own_forest = new Forest; }
OwnViews::~OwnViews() { delete std::exchange(own_forest, nullptr); }

void ViewNode::destroy(ViewNode* node) {
  if (node->bit == 0) {
    delete static_cast<Leaf*>(node);
  } else {
    delete static_cast<Branch*>(node);
  }
}

View::View(BlockId block, Epoch floor, std::vector<Mark> marks) {
  std::sort(marks.begin(), marks.end(), in_order);
  normalise(marks, floor);
  root_ = make_leaf(block, floor, marks);
  node(root_).version = new_line();
}

void View::merge(const View& other) { root_ = root_ ? join(root_, other.root_) : other.root_; }

LaneMask View::look_up(const Stamp& stamp) const {
  const ViewNode* at = root_.get();
  while (at->bit != 0) at = ((stamp.block & at->bit) != 0 ? branch(*at).high : branch(*at).low).get();
  if (at->prefix != stamp.block) return 0;
  const Leaf& found = leaf(*at);
  if (!stamp.is_copy() && stamp.epoch < found.floor) return stamp.lanes;
  auto mark = std::partition_point(found.marks.begin(), found.marks.end(),
                                   [&](const Mark& m) { return m.agent < stamp.agent; });
  LaneMask lanes = 0;
  for (; mark != found.marks.end() && mark->agent == stamp.agent && stamp.epoch < mark->before; ++mark) {
    lanes |= mark->lanes;
  }
  return lanes & stamp.lanes;
}

View View::mirrored(Agent from, Agent to) const {
  View mirror;
  for (std::vector<const ViewNode*> open(root_ ? 1 : 0, root_.get()); !open.empty();) {
    const ViewNode& at = *open.back();
    open.pop_back();
    if (at.bit != 0) {
      open.insert(open.end(), {branch(at).low.get(), branch(at).high.get()});
      continue;
    }
    std::vector<Mark> marks;
    if (from == 0 && leaf(at).floor != 0) marks.push_back({uint32_t{to} + kMirroredFloor, kAllLanes, leaf(at).floor});
    for (const Mark& mark : leaf(at).marks) {
      const uint32_t index = mark.agent - from;
      if (index < kMirroredFloor + (from != 0 ? 1U : 0U)) marks.push_back({to + index, mark.lanes, mark.before});
    }
    if (!marks.empty() && at.prefix != kNoBlock) mirror.add(View(at.prefix, 0, std::move(marks)));
  }
  return mirror;
}

std::optional<BlockId> View::first_from(BlockId block) const {
  return root_ ? first_leaf_from(*root_, block) : std::nullopt;
}

}  // namespace simtcheck::sim::order
