// The accesses that a later one may still race with, for each word of a region.
//
// Each word heads a few chains of nodes, newest first. Words with the same past share their nodes, so a coalesced
// access adds one. An access is dropped only when another stands for it: whatever races with the one dropped also
// races with one that is kept, or a race has been reported on those bytes already.
#pragma once

#include <array>
#include <vector>

#include "sim/check/race/access.h"
#include "sim/check/race/head_table.h"

namespace simtcheck::sim::race {

enum class Chain : uint8_t {
  write,         // The latest for each byte.
  strong_write,  // The same. Coherence and observation order the earlier ones before whatever follows it.
  quiet_write,
  read,
  idle_read,  // Apart, so that one never stands for a read that matters.
  strong_read,
  limited_read,  // Strong reads that some strong writes conflict with.
  observation,
};
constexpr int kChains = 8;

constexpr Chain chain_of(Use use) {
  constexpr std::array<Chain, kUses> kChainOf{Chain::write,        Chain::quiet_write,  Chain::read,
                                              Chain::idle_read,    Chain::strong_write, Chain::strong_read,
                                              Chain::strong_write, Chain::limited_read, Chain::strong_write,
                                              Chain::limited_read, Chain::observation};
  return kChainOf[static_cast<int>(use)];
}

// A bit for each chain that holds one of the uses.
constexpr uint32_t chains_of(Uses uses) {
  uint32_t chains = 0;
  for (; uses != 0; uses &= uses - 1) {
    chains |= 1U << static_cast<int>(chain_of(static_cast<Use>(std::countr_zero(uses))));
  }
  return chains;
}

struct Node {
  [[no_unique_address]] Access access;
  bool one_block = false;  // Any other block further down the chain comes before this one's whole launch.
  NodeId next = 0;
  BlockId newest = 0;  // The highest block from here to the chain's end.
};

// What is known of the order of an access as it is added.
struct Circumstances {
  BlockId horizon = 0;
  BlockId isolated_from = 0;  // If its launch neither releases nor acquires, the launch's blocks.
  BlockId isolated_to = 0;
  const BlockOrder* block = nullptr;  // Null if the block may have moved on.

  static Circumstances in(const Operation& launch, const BlockOrder* block);
};

class Shadow {
 public:
  const HeadTable& heads(Chain chain) const { return heads_[static_cast<int>(chain)]; }
  const Node& operator[](NodeId id) const { return nodes_[id - 1]; }

  // The access must have been checked against all that is here.
  void add(const Access& access, const Circumstances& circumstances);
  void clear();

  // Spares a block from walking a long chain twice, once it has found that it comes after all of it.
  void mark_passed(NodeId id, BlockId block);
  bool has_passed(NodeId id, BlockId block) const {
    return !passed_.empty() && passed_[passed_slot(id, block)] == (uint64_t{id} << 32 | block);
  }

 private:
  static constexpr size_t kPassedSlots = 4096;
  static constexpr size_t kNodesBeforeCollection = 2048;

  static size_t passed_slot(NodeId id, BlockId block) { return (id * 0x9e37U + block) % kPassedSlots; }
  HeadTable& table(Chain chain) { return heads_[static_cast<int>(chain)]; }
  Node& node(NodeId id) { return nodes_[id - 1]; }

  NodeId push(const Access& access, NodeId next, BlockId horizon);
  bool outlasts_a_store(int chain, NodeId head) const;
  void erase_under_a_store(int chain, Span words);
  void overwrite(const Access& access, uint32_t chains);
  void overwrite_bytes(const Access& access, uint32_t chains, Span word, NodeId alone);
  NodeId without_bytes(NodeId head, Span word, uint32_t bytes);
  void stack(const Access& access, const Circumstances& circumstances);
  NodeId stacked(const Access& access, NodeId head, const Circumstances& circumstances);
  void observe(Access access);

  void collect();
  void drop_repeats(NodeId first, const std::vector<uint8_t>& links, std::vector<uint8_t>& live);

  std::array<HeadTable, kChains> heads_;
  uint32_t chains_in_use_ = 0;
  std::vector<Node> nodes_;
  NodeId free_ = 0;
  size_t made_ = 0;  // Since the last collection.
  size_t allowance_ = kNodesBeforeCollection;
  std::vector<uint64_t> passed_;
};

}  // namespace simtcheck::sim::race
