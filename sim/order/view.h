// A vector clock that scales: an immutable Patricia trie from block to what is known of that block.
// Views share their nodes, so handing one on copies nothing, and a join visits only the parts that differ.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <optional>
#include <vector>

#include "sim/base/stamp.h"

namespace simtcheck::sim::order {

struct ViewNode {
  uint32_t references = 0;
  BlockId prefix = 0;  // A leaf's block, or the bits above `bit` that a branch's blocks share.
  BlockId bit = 0;     // The bit that tells a branch's halves apart. 0 in a leaf.

  static void destroy(ViewNode* node);
  friend void intrusive_ptr_add_ref(ViewNode* node) { ++node->references; }
  friend void intrusive_ptr_release(ViewNode* node) {
    if (--node->references == 0) destroy(node);
  }
};

// While this lives, its host thread needs no lock for its views. They must meet no others, and must not outlive it.
class OwnViews {
 public:
  OwnViews();
  OwnViews(const OwnViews&) = delete;
  OwnViews& operator=(const OwnViews&) = delete;
  ~OwnViews();
};

class View {
 public:
  View() = default;
  // All that the block's threads did before `floor`, and the marks. The floor leaves out async copies.
  View(BlockId block, Epoch floor, std::vector<Mark> marks = {});

  explicit operator bool() const { return root_ != nullptr; }
  // Identity, which is cheap. Views that know the same may still differ.
  bool operator==(const View& other) const { return root_ == other.root_; }

  void add(const View& other) {
    if (other && other != *this) merge(other);
  }
  friend View operator|(View a, const View& b) {
    a.add(b);
    return a;
  }

  // Which of the stamp's lanes this view comes after.
  LaneMask covers(const Stamp& stamp) const { return root_ ? look_up(stamp) : 0; }
  // What it knows of a range of agents, under other numbers. See stamp.h.
  View mirrored(Agent from, Agent to) const;

  // The first block from `block` on of which anything is known.
  std::optional<BlockId> first_from(BlockId block) const;

 private:
  void merge(const View& other);
  LaneMask look_up(const Stamp& stamp) const;

  boost::intrusive_ptr<ViewNode> root_;
};

}  // namespace simtcheck::sim::order
