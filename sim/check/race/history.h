// All that the race checker keeps with one region.
//
// An access goes on the tape if nothing there conflicts with it, or if a quick proof shows that it has no race. The
// tape enters the shadow only when neither holds, so most data has no shadow at all.
#pragma once

#include <array>

#include "sim/check/race/claims.h"
#include "sim/check/race/clashes.h"
#include "sim/check/race/copy_log.h"
#include "sim/check/race/owners.h"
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

  // These return false if the access may have a race, and leave it out.
  bool try_to_log(const Regular& regular, const BlockOrder& block) {
    if (!admits(regular, regular.access.use, block)) return false;
    note_logged(regular.access, regular.changing);
    tape_.add(regular);
    return true;
  }
  bool try_to_log(const Access& run, const BlockOrder& block);  // In global memory.
  bool try_to_log(const Access& access, const uint64_t* addresses, LaneMask changing, const BlockOrder& block);

  // The shadow, with all that `use` may race with in it. Writes and strong accesses must enter it in the order that
  // they ran.
  Shadow& shadow_for(Use use) {
    const Uses in_order = (kPlain & kWrites) | (among(use, kPlain) ? 0 : kStrongWrites | kStrongReads);
    const Uses rivals = rivals_of(use) & live_;
    if ((logged_ & (rivals | in_order | ((rivals & kStrongWrites) != 0 ? kStrongReads : 0))) != 0) flush();
    return shadow_;
  }
  void add(const Access& run, const BlockOrder& block) {
    note(run);
    in_shadow_ = true;
    proof_ = Proof::failed;
    shadow_.add(run, Circumstances::in(block.launch(), &block));
  }

  Clashes clashes;
  CopyLog copies;

 private:
  enum class Proof : uint8_t { unneeded, holds, failed };

  template <class Entry>
  bool admits(const Entry& entry, Use use, const BlockOrder& block) {
    if (tape_.bytes() > longest_tape_) [[unlikely]]
      flush();
    return (proof_ != Proof::holds && !has_rivals(use)) || (proof_ != Proof::failed && prove(entry, block));
  }
  template <class Entry>
  bool prove(const Entry& entry, const BlockOrder& block);
  template <class Entry>
  bool claim(const Entry& entry, Epoch warp_floor);

  void note_logged(const Access& access, LaneMask changing) {
    note(access);
    logged_ |= bit(access.use);
    if (access.use != Use::write || changing == access.lanes) return;
    Access quiet = access;
    quiet.use = Use::quiet_write;
    note(quiet);
    logged_ |= bit(Use::quiet_write);
  }
  void note(const Access& access) {
    BlockId& newest = newest_[static_cast<int>(access.use)];
    newest = std::max(newest, access.block);
    live_ |= bit(access.use);
    has_async_ |= access.is_copy();
  }
  void welcome(const BlockOrder& block, uint64_t visitor);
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
  const uint64_t longest_tape_;
  Tape tape_;
  // It is of the accesses from `proof_start_` on, which are all that are live.
  Proof proof_ = Proof::unneeded;
  Tape::Cursor proof_start_;
  Claims claims_;
  Owners owners_;
  Shadow shadow_;
};

}  // namespace simtcheck::sim::race
