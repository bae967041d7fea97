// All that the race checker keeps with one region.
//
// An access that plainly has no race is only logged. The log enters the shadow when that stops being plain, so data
// that is only read or only updated atomically has no shadow at all, and nor has most shared memory.
#pragma once

#include <array>
#include <vector>

#include "sim/check/race/claims.h"
#include "sim/check/race/clashes.h"
#include "sim/check/race/copy_log.h"
#include "sim/check/race/shadow.h"
#include "sim/order/block_order.h"

namespace simtcheck::sim::race {

class History final : public Attachment {
 public:
  History(const Timeline& timeline, const Region& region);
  static History& of(Region& region, const Timeline& timeline) {
    return attached<History>(region.history, timeline, region);
  }

  // Comes before each access. It forgets what nothing can race with any more.
  void enter(const BlockOrder& block) {
    const uint64_t visitor = shared_ ? uint64_t{block.id()} << 32 | block.floor() : block.launch().first_block;
    if (visitor != visitor_) welcome(block, visitor);
  }
  void enter(const Operation& operation);

  // True for the shared memory of most kernels, whose history ends at each block barrier.
  bool is_brief() const { return shared_; }

  // The uses that whoever entered last does not plainly come after.
  Uses live() const { return live_; }
  bool has_unordered_copies() const { return has_unordered_copies_; }

  bool has_rivals(Use use) const { return ((live_ | bit(use)) & rivals_of(use)) != 0; }

  // For a run in global memory that has no rivals.
  void log(const Access& run);
  // For shared memory. Returns false if the access may have a race, and leaves it out.
  bool try_to_log(const Access& access, const uint64_t* addresses, LaneMask changing, const BlockOrder& block);
  // The shadow, with all that `use` may race with in it. Strong accesses must enter it in the order that they ran.
  Shadow& shadow_for(Use use) {
    const Uses in_order = among(use, kPlain) ? 0 : kStrongWrites | kStrongReads;
    const Uses rivals = rivals_of(use) & live_;
    if ((logged_ & (rivals | in_order | ((rivals & kStrongWrites) != 0 ? kStrongReads : 0))) != 0) flush();
    return shadow_;
  }
  void add(const Access& run, const BlockOrder& block) {
    note(run);
    in_shadow_ = true;
    shadow_.add(run, Circumstances::in(block.launch(), &block));
  }

  Clashes clashes;
  CopyLog copies;

 private:
  void note(const Access& access) {
    BlockId& newest = newest_[static_cast<int>(access.use)];
    newest = std::max(newest, access.block);
    live_ |= bit(access.use);
    has_async_ |= access.is_copy();
  }
  void welcome(const BlockOrder& block, uint64_t visitor);
  bool prove(const BlockOrder& block);
  void flush();
  void clear();

  const Timeline& timeline_;
  const Region& region_;
  const bool shared_;
  bool has_async_ = false;
  bool in_shadow_ = false;
  bool has_unordered_copies_ = false;
  uint64_t visitor_ = 0;
  Uses live_ = 0;
  Uses logged_ = 0;
  std::array<BlockId, kUses> newest_{};
  std::vector<Scattered> scattered_log_;  // Shared memory's. It rarely outlives the next barrier.
  size_t claimed_ = 0;                    // How much of it `claims_` has seen.
  Claims claims_;
  std::vector<std::vector<Access>> run_log_;  // In chunks, so that it never moves.
  Shadow shadow_;
};

}  // namespace simtcheck::sim::race
