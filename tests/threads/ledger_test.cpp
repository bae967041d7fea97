// Which thread gets which block is up to the host, so here the threads' footprints are laid out by hand.
#include "sim/memory/ledger.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace simtcheck::sim {
namespace {

class TwoThreads : public testing::Test {
 protected:
  static constexpr uint64_t kSize = 3 * Storage::kPageSize + 5;

  TwoThreads() {
    original.size = kSize;
    original.own(Buffer(kSize));
    original.defined.track(kSize);
    for (Storage& mirror : mirrors) ledger.open(mirror, original);
  }

  void read(int thread, uint64_t offset, uint64_t size) {
    mirrors.at(thread).footprint->add_plain(offset, size, false);
  }
  void write(int thread, uint64_t offset, uint64_t size) {
    mirrors.at(thread).footprint->add_plain(offset, size, true);
    std::fill_n(original.data + offset, size, static_cast<std::byte>(1 + thread));
  }
  void update(int thread, const void* kind) {
    Footprint& footprint = *mirrors.at(thread).footprint;
    footprint.add_update(0, 4);
    const auto lock = footprint.lock_for_update(kind);
  }

  Storage original;
  std::array<Storage, 2> mirrors;
  Ledger ledger;
};

TEST_F(TwoThreads, MayWriteNeighbouringBytesAndReadTheSame) {
  write(0, 4090, 7);
  write(1, 4097, 1);
  read(0, 0, 4090);
  read(1, 0, 4090);
  EXPECT_TRUE(ledger.threads_kept_apart());
}

TEST_F(TwoThreads, MeetWhereOneReadsWhatTheOtherWrites) {
  read(0, 4000, 97);
  write(1, 4096, 1);
  EXPECT_FALSE(ledger.threads_kept_apart());
}

TEST_F(TwoThreads, MeetWhereBothWrite) {
  write(0, kSize - 1, 1);
  write(1, kSize - 4, 4);
  EXPECT_FALSE(ledger.threads_kept_apart());
}

TEST_F(TwoThreads, ShareUpdatesOfOneKindOnly) {
  update(0, &original);
  update(1, &original);
  EXPECT_TRUE(ledger.threads_kept_apart());
  update(1, &ledger);
  EXPECT_FALSE(ledger.threads_kept_apart());
}

TEST_F(TwoThreads, MeetWhereUpdatesLieBesidePlainData) {
  update(0, &original);
  read(1, 5000, 4);
  EXPECT_FALSE(ledger.threads_kept_apart());
}

TEST_F(TwoThreads, UndoingRestoresTheFirstValuesAndSparesTheHostsBytes) {
  // The first page has no pattern, and the others have.
  for (uint64_t byte = 0; byte < kSize; ++byte)
    original.data[byte] = static_cast<std::byte>(byte % (byte < 4000 ? 7 : 8));
  std::vector<std::byte> expected(original.data, original.data + kSize);
  write(1, 10, 5000);
  write(0, 20, kSize - 20);
  original.data[9] = expected[9] = std::byte{99};
  ledger.undo();
  EXPECT_EQ(std::vector(original.data, original.data + kSize), expected);
}

TEST_F(TwoThreads, DefineWhatTheyWroteAndNoMore) {
  write(0, 60, 10);
  write(1, 70, 1);
  read(1, 71, 1);
  ledger.define_written_bytes();
  EXPECT_TRUE(original.defined.defined(60, 11));
  EXPECT_FALSE(original.defined.defined(59, 1));
  EXPECT_FALSE(original.defined.defined(71, 1));
}

}  // namespace
}  // namespace simtcheck::sim
