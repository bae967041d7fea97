// Accesses that have no race, in the order that they ran, until the shadow needs them. Most take eight bytes.
#pragma once

#include <array>
#include <boost/container/deque.hpp>
#include <vector>

#include "sim/check/race/access.h"

namespace simtcheck::sim::race {

// A warp's access, not yet cut into runs. `changing` are the lanes of a plain store that change the value.
struct Regular {
  int64_t offset(int lane) const {
    return starts[lane / kOctet] + (repeats ? 0 : int64_t{access.size} * (lane % kOctet));
  }

  Access access;
  LaneMask changing;
  bool repeats;
  std::array<int64_t, kWarpSize / kOctet> starts;  // See RegularAccess.
};

struct Scattered {
  // NOLINTNEXTLINE(*-member-init): the caller fills `offsets`, and clearing them first costs as much.
  Scattered(const Access& access, LaneMask changing) : access(access), changing(changing) {}
  int64_t offset(int lane) const { return offsets[lane]; }

  Access access;
  LaneMask changing;
  std::array<uint32_t, kWarpSize> offsets;
};

// Calls `visit` for each run of the lanes in `part`, which are some of the entry's.
template <class Entry, class Visit>
void for_each_run_in(const Entry& entry, const Access& part, Visit visit) {
  if constexpr (std::is_same_v<Entry, Regular>) {
    const int64_t step = int64_t{kOctet} * part.size;
    const auto& starts = entry.starts;
    if (!entry.repeats && starts[1] - starts[0] == step && starts[2] - starts[1] == step &&
        starts[3] - starts[2] == step)
      return visit(in_line(part, entry.offset(first_lane(part.lanes))));
  }
  for_each_run(
      part, [&](int lane) { return entry.offset(lane); }, visit);
}

class Tape {
 public:
  static constexpr uint64_t kLargestRegion = INT32_MAX;  // For a Regular.

  struct Cursor {
    size_t record = 0;
    size_t run = 0;
    size_t scattered = 0;
    BlockId block = kNoBlock;
    Epoch epoch = 0;
  };

  Cursor end() const { return {records_.size(), runs_.size(), scattered_.size(), block_, epoch_}; }
  uint64_t bytes() const { return bytes_; }

  [[gnu::always_inline]] void add(const Regular& regular) {
    const Access& access = regular.access;
    if (access.block != block_) append(kBlock, block_ = access.block);
    if (access.epoch != epoch_) append(kEpoch, epoch_ = access.epoch);
    const auto gap = [&](int octet) { return static_cast<int32_t>(regular.starts[octet] - regular.starts[0]); };
    const Form form{access.site, access.lanes, regular.changing, gap(1), gap(2), gap(3), access.use, regular.repeats};
    uint32_t& recent = recent_forms_[access.site->id % recent_forms_.size()];
    if (recent >= forms_.size() || forms_[recent] != form) [[unlikely]]
      recent = add(form);
    append(recent * kMaxWarps + access.agent, static_cast<uint32_t>(regular.starts[0]));
  }

  void add(const Access& run) {
    append(kRun, 0);
    runs_.push_back(run);
    bytes_ += sizeof run;
  }

  // It is not on the tape until `keep_draft`.
  Scattered& draft(const Access& access, LaneMask changing) { return scattered_.emplace_back(access, changing); }
  void drop_draft() { scattered_.pop_back(); }
  void keep_draft() {
    append(kScattered, 0);
    bytes_ += sizeof(Scattered);
  }

  // Gives `visit` each Regular, Scattered and run from `at` on, while it returns true.
  template <class Visit>
  bool play(Cursor at, Visit visit) const {
    for (auto record = records_.begin() + static_cast<ptrdiff_t>(at.record); record != records_.end(); ++record) {
      if (record->tag() == kBlock) {
        at.block = record->payload();
      } else if (record->tag() == kEpoch) {
        at.epoch = record->payload();
      } else if (!(record->tag() == kRun         ? visit(runs_[at.run++])
                   : record->tag() == kScattered ? visit(scattered_[at.scattered++])
                                                 : visit(regular_of(*record, at)))) {
        return false;
      }
    }
    return true;
  }

  void clear();

 private:
  static constexpr uint32_t kBlock = ~0U, kEpoch = ~1U, kRun = ~2U, kScattered = ~3U;

  // The tag is one of those, or a form and a warp. Then the payload is an offset.
  // One word, since a copy of two that were just stored would stall.
  struct Record {
    uint32_t tag() const { return bits >> 32; }
    uint32_t payload() const { return static_cast<uint32_t>(bits); }
    uint64_t bits;
  };
  // What one instruction's accesses have in common, as a rule.
  struct Form {
    const Site* site;
    LaneMask lanes;
    LaneMask changing;
    int32_t second, third, fourth;  // The octets' distances from the first. An array would be compared by a call.
    Use use;
    bool repeats;
    bool operator==(const Form&) const = default;
  };
  template <class T>
  using Chunks =
      boost::container::deque<T, void, boost::container::deque_options_t<boost::container::block_bytes<4096>>>;

  void append(uint32_t tag, uint32_t payload) {
    records_.push_back({uint64_t{tag} << 32 | payload});
    bytes_ += sizeof(Record);
  }
  uint32_t add(Form form);
  Regular regular_of(const Record& record, const Cursor& at) const;

  Chunks<Record> records_;
  BlockId block_ = kNoBlock;
  Epoch epoch_ = 0;
  uint64_t bytes_ = 0;
  std::vector<Form> forms_;
  std::array<uint32_t, 64> recent_forms_{};  // By a hash of the site.
  Chunks<Access> runs_;
  std::vector<Scattered> scattered_;  // Only shared memory has these, and they rarely outlive the next barrier.
};

}  // namespace simtcheck::sim::race
