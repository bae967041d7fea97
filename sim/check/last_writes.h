// Who last changed a word that may be polled, for the report of a hang. It forgets much, and never names the wrong one.
#pragma once

#include <array>
#include <optional>

#include "sim/exec/machine.h"

namespace simtcheck::sim {

class LastWrites {
 public:
  explicit LastWrites(Machine& machine) : machine_(machine) {}

  // Stores cost nothing here until a kernel polls.
  void on(const KernelQueued& event);
  void on(const OperationStarted& event);
  void on(const AccessesUntold& /*event*/) { unwatched_until_ = ++time_; }
  void on(const RangeAccess& access);
  void on(const BulkAccess& access);

  // `block` is the one that polls. Gives no location if nothing is known.
  std::optional<Location> find(const Storage& storage, uint64_t offset, const Block& block) const;

 private:
  struct Write {
    uint64_t region = 0;  // Its address.
    uint64_t begin = 0;
    uint64_t end = 0;
    uint64_t time = 0;
    uint32_t operation = 0;
    const Site* site = nullptr;  // Null for a copy or a memset.
    uint64_t block = 0;
    uint32_t thread = 0;
    uint32_t lane_bytes = 0;  // If it is not 0, the next thread wrote the next so many.
  };
  struct Stores {
    void on(const StepAccess& access) const {
      if (access.site->effect != Effect::read) writes.add(access);
    }
    void on(const RegularStep& access) const {
      if (access.site->effect != Effect::read) writes.add(RegularStep::InFull(access));
    }
    LastWrites& writes;
  };

  static constexpr size_t kWords = 1024;
  static constexpr size_t kRegions = 61;
  static constexpr size_t kOperations = 64;

  static size_t slot_of(uint64_t region) { return (region >> 20) % kRegions; }
  static size_t slot_of(const Region& region) { return slot_of(region.address); }
  static size_t slot_of(const Region& region, uint64_t offset) { return (slot_of(region) * 97 + offset / 4) % kWords; }

  void add(const StepAccess& access);
  void add(const Region& region, Write write);

  Machine& machine_;
  std::optional<Stores> stores_;
  uint64_t time_ = 0;
  uint64_t unwatched_until_ = 0;
  std::vector<Write> words_;            // Writes of one word or two.
  std::array<Write, kRegions> wide_{};  // The latest of any other size, and when one was last forgotten.
  std::array<uint64_t, kRegions> forgotten_{};
  std::array<StreamOperation, kOperations> operations_{};
};

}  // namespace simtcheck::sim
