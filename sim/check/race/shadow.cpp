#include "sim/check/race/shadow.h"

#include <utility>

#include "sim/base/refused.h"
#include "sim/order/block_order.h"

namespace simtcheck::sim::race {
namespace {

constexpr uint32_t chain_bit(Chain chain) { return 1U << static_cast<int>(chain); }
constexpr uint32_t kAllChains = (1U << kChains) - 1;
constexpr uint32_t kReadChains =
    chain_bit(Chain::read) | chain_bit(Chain::strong_read) | chain_bit(Chain::limited_read);
constexpr uint32_t kAllBytes = 0xf;

// A bit for each byte of the word that the access touches.
uint32_t bytes_in(const Access& access, Span word) {
  if (access.whole_words) return kAllBytes;
  uint32_t bytes = 0;
  for (int lane : EachLane{access.lanes_touching(word)}) {
    const Span part = access.span(lane) & word;
    bytes |= (1U << (part.end - word.begin)) - (1U << (part.begin - word.begin));
  }
  return bytes;
}

// Whether the threads of `a` include those of `b`, each on the same bytes.
bool repeats(const Access& a, const Access& b) {
  return a.block == b.block && a.agent == b.agent && a.aligned_with(b) && (b.lanes & ~a.lanes) == 0;
}

// Whether `a` has every byte that `b` has, of a word that both touch.
bool spans(const Access& a, const Access& b) {
  return a.whole_words || (a.aligned_with(b) && (a.stride == 0 || (b.lanes & ~a.lanes) == 0));
}

bool stands_for(const Access& now, const Access& old, const Circumstances& circumstances) {
  if (now.site->idle_bytes != old.site->idle_bytes && now.use == Use::idle_read) return false;
  if (repeats(now, old)) return old.epoch <= now.epoch;
  if (!spans(now, old)) return false;
  const BlockOrder* block = circumstances.block;
  return old.block < circumstances.horizon || (block != nullptr && block->plainly_after(now.warp(), old));
}

}  // namespace

Circumstances Circumstances::in(const Operation& launch, const BlockOrder* block) {
  const bool isolated = !launch.info.has_ordering;
  return {launch.horizon, launch.first_block, isolated ? launch.end_block : launch.first_block, block};
}

void Shadow::add(const Access& access, const Circumstances& circumstances) {
  if (made_ > allowance_) [[unlikely]] {
    collect();
  }
  chains_in_use_ |= chain_bit(chain_of(access.use));
  if (access.use == Use::write) return overwrite(access, kAllChains);
  if (among(access.use, kStrongWrites)) {
    Access last = access;
    if (access.stride == 0) last.lanes = std::bit_floor(access.lanes);
    return overwrite(last, chain_bit(Chain::strong_write) | chain_bit(Chain::observation));
  }
  stack(access, circumstances);
  if (access.observes) observe(access);
}

NodeId Shadow::push(const Access& access, NodeId next, BlockId horizon) {
  Node made{access, true, next, access.block};
  if (next != 0) {
    const Node& below = node(next);
    made.newest = std::max(access.block, below.newest);
    made.one_block = below.newest < horizon || (below.one_block && below.access.block == access.block);
  }
  ++made_;
  if (const NodeId id = free_) {
    free_ = std::exchange(node(id), made).next;
    return id;
  }
  if (nodes_.size() == kMostNodes) {
    throw Refused("the race checker keeps at most 2^31 - 1 accesses for one allocation; use --checks none");
  }
  nodes_.push_back(made);
  return static_cast<NodeId>(nodes_.size());
}

// A store stands for the reads before it, except to another store whose race with it is only a note. So a few stay.
bool Shadow::outlasts_a_store(int chain, NodeId head) const {
  constexpr int kMostKept = 16;
  if ((kReadChains >> chain & 1) == 0) return false;
  for (int length = 0; head != 0 && length < kMostKept; ++length) head = (*this)[head].next;
  return head == 0;
}

void Shadow::erase_under_a_store(int chain, Span words) {
  HeadTable& heads = heads_[chain];
  if ((kReadChains >> chain & 1) == 0) return heads.erase(words);
  heads.read(words, [&](NodeId head, Span part) {
    if (!outlasts_a_store(chain, head)) heads.erase(part);
  });
}

// Makes the access the only entry for its bytes, in each of `chains`.
void Shadow::overwrite(const Access& access, uint32_t chains) {
  const Chain own = chain_of(access.use);
  const uint32_t others = chains & chains_in_use_ & ~chain_bit(own);
  const NodeId alone = push(access, 0, 0);
  access.for_each_span([&](Span bytes) {
    const Span words{(bytes.begin + kWordSize - 1) & -kWordSize, bytes.end & -kWordSize};
    if (words.begin < words.end) {
      table(own).assign(words, alone);
      for (int chain : EachLane{others}) erase_under_a_store(chain, words);
    }
    if (bytes.begin < words.begin) overwrite_bytes(access, others, {words.begin - kWordSize, words.begin}, alone);
    if (bytes.end > words.end && words.end >= words.begin) {
      overwrite_bytes(access, others, {words.end, words.end + kWordSize}, alone);
    }
  });
}

void Shadow::overwrite_bytes(const Access& access, uint32_t others, Span word, NodeId alone) {
  const uint32_t bytes = bytes_in(access, word);
  table(chain_of(access.use)).update(word, [&](NodeId head) {
    const NodeId rest = without_bytes(head, word, bytes);
    return rest == 0 ? alone : push(access, rest, 0);
  });
  for (int chain : EachLane{others}) {
    const NodeId head = heads_[chain].at(word.begin);
    if (head != 0 && !outlasts_a_store(chain, head)) heads_[chain].assign(word, without_bytes(head, word, bytes));
  }
}

// The chain, less the accesses that touch no other bytes of the word. Other words may share it, so it is copied.
NodeId Shadow::without_bytes(NodeId head, Span word, uint32_t bytes) {
  const auto goes = [&](NodeId id) { return (bytes_in(node(id).access, word) & ~bytes) == 0; };
  NodeId last_to_go = 0;
  for (NodeId id = head; id != 0; id = node(id).next) last_to_go = goes(id) ? id : last_to_go;
  if (last_to_go == 0) return head;
  std::vector<NodeId> staying;
  for (NodeId id = head; id != last_to_go; id = node(id).next) {
    if (!goes(id)) staying.push_back(id);
  }
  NodeId rest = node(last_to_go).next;
  for (auto id = staying.rbegin(); id != staying.rend(); ++id) rest = push(node(*id).access, rest, 0);
  return rest;
}

void Shadow::stack(const Access& access, const Circumstances& circumstances) {
  NodeId last_old = 0;
  NodeId last_new = 0;
  access.for_each_span([&](Span bytes) {
    table(chain_of(access.use)).update(bytes, [&](NodeId head) {
      if (last_new == 0 || (head != last_old && head != last_new)) {
        last_old = head;
        last_new = stacked(access, head, circumstances);
      }
      return last_new;
    });
  });
}

NodeId Shadow::stacked(const Access& access, NodeId head, const Circumstances& circumstances) {
  // Where blocks cannot synchronise, whatever races with a third block's read races with one of the first two.
  const auto is_witness = [&](NodeId id) {
    if (id == 0) return false;
    const Access& old = node(id).access;
    return old.block >= circumstances.isolated_from && old.block < circumstances.isolated_to && spans(old, access);
  };
  if (access.use != Use::quiet_write && is_witness(head)) {
    const NodeId second = node(head).next;
    if (is_witness(second) && node(second).access.block != node(head).access.block) return head;
  }
  if (head != 0 && access.whole_words && node(head).newest < circumstances.horizon) head = 0;
  while (head != 0 && stands_for(access, node(head).access, circumstances)) head = node(head).next;
  return push(access, head, circumstances.horizon);
}

// Of one thread's observations, the first is the one that others can come after.
void Shadow::observe(Access access) {
  access.use = Use::observation;
  NodeId last_old = 0;
  NodeId last_new = 0;
  access.for_each_span([&](Span bytes) {
    table(Chain::strong_write).read(bytes, [&](NodeId, Span written) {
      chains_in_use_ |= chain_bit(Chain::observation);
      table(Chain::observation).update(written, [&](NodeId head) {
        const auto is_as_good = [&](const Access& first) {
          return repeats(first, access) && first.site->polls >= access.site->polls;
        };
        if (head != 0 && is_as_good(node(head).access)) return head;
        if (last_new == 0 || head != last_old) last_new = push(access, last_old = head, 0);
        return last_new;
      });
    });
  });
}

void Shadow::clear() {
  for (int chain : EachLane{std::exchange(chains_in_use_, 0)}) heads_[chain].clear();
  if (nodes_.capacity() > 4 * kNodesBeforeCollection) nodes_ = std::vector<Node>();
  nodes_.clear();
  passed_.clear();
  free_ = 0;
  made_ = 0;
  allowance_ = kNodesBeforeCollection;
}

void Shadow::mark_passed(NodeId id, BlockId block) {
  passed_.resize(kPassedSlots);
  passed_[passed_slot(id, block)] = uint64_t{id} << 32 | block;
}

}  // namespace simtcheck::sim::race
