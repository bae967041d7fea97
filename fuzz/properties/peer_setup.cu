// The set-up steps of a multi-GPU kernel: the partition, the constant arguments, the symmetric heap and its messages.
#include <simtcheck/simtcheck.h>

#include <bit>
#include <numeric>

#include "simtcheck/device/device_ring.cuh"
#include "simtcheck/device/peer_arguments.h"
#include "simtcheck/device/peer_exchange.cuh"
#include "simtcheck/device/peer_partition.cuh"
#include "simtcheck/model/exactly_once.h"
#include "simtcheck/model/peers.h"

namespace simtcheck::peers {
namespace {

using device::Branches;
using device::PeerArguments;
using device::SymmetricHeap;

template <Branches kBranches>
void check_partition(device::PeerFlags flags, unsigned blocks) {
  std::vector<bool> remote;
  for (uint64_t bits = flags.remote; remote.size() < flags.peers; bits /= 2) remote.push_back(bits % 2 == 1);
  const Output<device::TimedPeerList> output(blocks);
  device::time_partition<kBranches>(flags, blocks, output.data());
  const std::vector<device::TimedPeerList> results = output.read();
  std::vector<uint32_t> listed(flags.peers);
  for (unsigned block = 0; block < blocks; ++block) {
    const device::PeerList& list = results[block].list;
    SIMTCHECK_ASSERT(list.count <= flags.peers);
    const std::vector<int> served(list.peers, list.peers + list.count);
    SIMTCHECK_EQUAL(served, model::peers_served(remote, block), "block ", block);
    SIMTCHECK_ASSERT(results[block].nanoseconds < uint64_t{1} << 40, "the time is missing, or runs backwards");
    for (const int peer : served) listed[peer] += block < 2 ? 1 : 0;
  }
  SIMTCHECK_MATCHES(model::check_exactly_once(listed), "peers in the two roles");
}

void check_partitions(Case& c, device::PeerFlags flags) {
  const auto blocks = c.integer<unsigned>("blocks", 2, 5);
  check_partition<Branches::with>(flags, blocks);
  check_partition<Branches::without>(flags, blocks);
}

SIMTCHECK_PROPERTY("scheduler/peer-partition-of-ten", c) { check_partitions(c, {c.each("remote", 1024)}); }

SIMTCHECK_PROPERTY("scheduler/peer-partition", c) {
  const auto peers = c.integer<unsigned>("peers", 1, 64, {31, 32, 33, 63});
  check_partitions(c, {c.integer<uint64_t>("remote", 0, UINT64_MAX >> (64 - peers)), peers});
}

__constant__ PeerArguments constant_arguments;

__device__ void echo(const PeerArguments& given, PeerArguments* out) {
  *out = given;
  *given.heap = static_cast<std::byte>(given.rank);
  *given.flags = given.peers + given.remote_present;
  *given.result = given.processing_rate;
}

__global__ void echo_constant(PeerArguments* out) { echo(constant_arguments, out); }
__global__ void echo_parameter(const __grid_constant__ PeerArguments given, PeerArguments* out) { echo(given, out); }

SIMTCHECK_PROPERTY("scheduler/peer-arguments", c) {
  std::vector<PeerArguments> launches = c.list("launches", 1, 3, [&] {
    const auto peers = c.integer<uint32_t>("peers", 1, 100'000);
    return PeerArguments{nullptr,
                         nullptr,
                         nullptr,
                         peers,
                         c.integer<uint32_t>("rank", 0, peers - 1),
                         c.flag("remote_present"),
                         c.real("processing_rate", 0, 1e9)};
  });
  const bool constant = c.flag("in_constant_memory", 70);
  const Output<PeerArguments> echoes(launches.size());
  const Output<std::byte> heap(launches.size());
  const Output<uint32_t> flags(launches.size());
  const Output<float> results(launches.size());
  // No wait parts the launches: each update must find its own place in the stream.
  for (size_t i = 0; i < launches.size(); ++i) {
    launches[i].heap = heap.data() + i;
    launches[i].flags = flags.data() + i;
    launches[i].result = results.data() + i;
    if (constant) {
      device::upload(constant_arguments, launches[i]);
      echo_constant<<<1, 1>>>(echoes.data() + i);
    } else {
      echo_parameter<<<1, 1>>>(device::validated(launches[i]), echoes.data() + i);
    }
  }

  const auto fields = [](const PeerArguments& a) {
    return std::vector<uint64_t>{std::bit_cast<uint64_t>(a.heap),
                                 std::bit_cast<uint64_t>(a.flags),
                                 std::bit_cast<uint64_t>(a.result),
                                 a.peers,
                                 a.rank,
                                 a.remote_present,
                                 std::bit_cast<uint32_t>(a.processing_rate)};
  };
  for (size_t i = 0; i < launches.size(); ++i) {
    const PeerArguments& sent = launches[i];
    SIMTCHECK_EQUAL(fields(echoes.read()[i]), fields(sent), "the fields of launch ", i);
    SIMTCHECK_EQUAL(heap.read()[i], static_cast<std::byte>(sent.rank));
    SIMTCHECK_EQUAL(flags.read()[i], sent.peers + sent.remote_present);
    SIMTCHECK_EQUAL(results.read()[i], sent.processing_rate);
  }
}

// A heap and its model, in step. The storage starts poisoned, and at any address.
class HeapPair {
 public:
  HeapPair(Case& c, unsigned peers, uint64_t arena_bytes)
      : HeapPair(c.integer<uint64_t>("storage_skew", 0, 4095), peers, arena_bytes) {}

  HeapPair(uint64_t skew, unsigned peers, uint64_t arena_bytes)
      : skew_(skew),
        storage_(skew_ + SymmetricHeap::storage_bytes(peers, arena_bytes)),
        heap_(storage_.data() + skew_, storage_.size() - skew_, peers, arena_bytes),
        model_(arena_bytes) {
    std::byte* free_from = storage_.data() + skew_;
    for (unsigned peer = 0; peer < peers; ++peer) {
      std::byte* const arena = heap_.arenas().at(peer, 0);
      SIMTCHECK_EQUAL(std::bit_cast<uintptr_t>(arena) % 4096, 0, "the start of arena ", peer);
      SIMTCHECK_ASSERT(free_from <= arena && arena + arena_bytes <= storage_.data() + storage_.size(), "arena ", peer);
      free_from = arena + arena_bytes;
    }
  }

  void allocate(uint64_t bytes, uint64_t alignment, bool zeroed) {
    const auto attempt = [&] {
      return zeroed ? heap_.allocate_zeroed(bytes, alignment) : heap_.allocate(bytes, alignment);
    };
    if (bytes == 0) {
      SIMTCHECK_ASSERT(!attempt().has_value());
      return heap_.free(std::nullopt);
    }
    const std::optional<uint64_t> expected = model_.allocate(bytes, alignment);
    if (!expected) return SIMTCHECK_REFUSED("exhausted", attempt());
    SIMTCHECK_EQUAL(attempt().value(), *expected, "the offset of ", bytes, " bytes aligned to ", alignment);
    if (!zeroed) return;

    // Reads them, and leaves them dirty for whoever reuses them.
    const device::Arenas& arenas = heap_.arenas();
    std::vector<uint8_t> found(bytes);
    for (unsigned peer = 0; peer < arenas.peers; ++peer) {
      SIMTCHECK_CUDA(cudaMemcpy(found.data(), arenas.at(peer, *expected), bytes, cudaMemcpyDeviceToHost));
      SIMTCHECK_EQUAL(std::count(found.begin(), found.end(), 0), bytes, "zero bytes in arena ", peer);
      SIMTCHECK_CUDA(cudaMemset(arenas.at(peer, *expected), 0xee, bytes));
    }
  }

  void free(size_t which) {
    if (model_.in_use().empty()) return SIMTCHECK_REFUSED("must be allocated", heap_.free(0));
    const uint64_t offset = model_.in_use()[which % model_.in_use().size()].offset;
    SIMTCHECK_REFUSED("must be allocated", heap_.free(offset + 1));
    model_.free(offset);
    heap_.free(offset);
    SIMTCHECK_REFUSED("not yet freed", heap_.free(offset));
  }

  SymmetricHeap& heap() { return heap_; }

 private:
  uint64_t skew_;
  Output<std::byte> storage_;
  SymmetricHeap heap_;
  model::IntervalHeap model_;
};

SIMTCHECK_PROPERTY("scheduler/peer-heap", c) {
  const auto peers = c.integer<unsigned>("peers", 1, 3);
  HeapPair pair(c, peers, c.integer<uint64_t>("arena_bytes", 0, 40'000, {100, 4095, 4096, 4097, 16384}));
  c.list("operations", 0, c.flag("long", 20) ? 100 : 16, [&] {
    if (c.flag("free", 40)) {
      pair.free(c.integer<size_t>("which", 0, 30));
    } else {
      const uint64_t bytes = c.size("bytes", 0, 8192, {16, 4096});
      const uint64_t alignment = uint64_t{1} << c.integer("alignment_bits", 0, 12, {2, 4});
      pair.allocate(bytes, alignment, c.flag("zeroed", 30));
    }
    return 0;
  });
}

void check_ring(unsigned peers, size_t words, unsigned rounds, uint64_t skew) {
  const size_t bytes = words * sizeof(uint32_t);
  HeapPair pair(skew, peers, 2 * bytes + 64);
  SymmetricHeap& heap = pair.heap();
  const uint64_t data = *heap.allocate(bytes);
  const device::Mailbox mailbox{*heap.allocate(bytes), *heap.allocate_zeroed(4)};

  const auto message_of = [&](unsigned peer) {
    std::vector<uint32_t> message(words);
    std::iota(message.begin(), message.end(), 1000 * (peer + 1));
    return message;
  };
  for (unsigned peer = 0; peer < peers; ++peer) {
    SIMTCHECK_CUDA(cudaMemcpy(heap.arenas().at(peer, data), message_of(peer).data(), bytes, cudaMemcpyHostToDevice));
  }
  for (uint32_t round = 1; round <= rounds; ++round) device::ring_exchange(heap, data, mailbox, round);
  std::vector<uint32_t> found(words);
  for (unsigned peer = 0; peer < peers; ++peer) {
    const unsigned holder = (peer + rounds) % peers;
    SIMTCHECK_CUDA(cudaMemcpy(found.data(), heap.arenas().at(holder, data), bytes, cudaMemcpyDeviceToHost));
    SIMTCHECK_EQUAL(found, message_of(peer), "the words of peer ", holder);
  }
}

SIMTCHECK_PROPERTY("scheduler/peer-ring", c) {
  const auto peers = c.integer<unsigned>("peers", 1, c.flag("many", 5) ? 64 : 5, {2, 3});
  const size_t words = c.size("words", 1, 600, {128});
  const auto rounds = c.integer<unsigned>("rounds", 1, 3);
  check_ring(peers, words, rounds, c.integer<uint64_t>("storage_skew", 0, 4095));
}

SIMTCHECK_PROPERTY("proof/ring", c, .exhaustive = true) {
  const auto peers = c.integer<unsigned>("peers", 1, 8);
  check_ring(peers, 130, c.integer<unsigned>("rounds", 1, 3), 0);
}

SIMTCHECK_PROPERTY("long-proof/ring", c, .exhaustive = true) {
  check_ring(c.one_of<unsigned>("peers", {16, 32, 64}), 130, 3, 0);
}

// A machine with real GPUs uses as many of them as it has.
void check_device_ring(unsigned wanted, size_t words, unsigned rounds, uint64_t alignment) {
  int present = 0;
  SIMTCHECK_CUDA(cudaGetDeviceCount(&present));
  SIMTCHECK_REFUSED("peers=", device::DeviceHeap(present + 1, 64));

  const size_t bytes = words * sizeof(uint32_t);
  const uint64_t arena_bytes = 2 * bytes + 3 * alignment + 64;
  device::DeviceHeap heap(std::min<unsigned>(wanted, present), arena_bytes);
  model::IntervalHeap offsets(arena_bytes);
  const device::Mailbox mailbox{*heap.allocate(bytes, alignment), *heap.allocate_zeroed(4, alignment)};
  const uint64_t data = *heap.allocate(bytes, alignment);
  SIMTCHECK_EQUAL(mailbox.inbox, offsets.allocate(bytes, alignment).value());
  SIMTCHECK_EQUAL(mailbox.flag, offsets.allocate(4, alignment).value());
  SIMTCHECK_EQUAL(data, offsets.allocate(bytes, alignment).value());

  // Each has one word more than is sent, which must stay where it is.
  std::vector messages(heap.peers(), std::vector<uint32_t>(words + 1));
  for (unsigned peer = 0; peer < heap.peers(); ++peer) {
    SIMTCHECK_EQUAL(std::bit_cast<uintptr_t>(heap.at(peer, data)) % alignment, 0, "the alignment on device ", peer);
    std::iota(messages[peer].begin(), messages[peer].end(), 1000 * (peer + 1));
    SIMTCHECK_CUDA(
        cudaMemcpyAsync(heap.at(peer, data), messages[peer].data(), bytes + 4, cudaMemcpyDefault, heap.stream(peer)));
  }
  for (uint32_t round = 1; round <= rounds; ++round) device::ring_exchange(heap, data, mailbox, round);
  auto expected = model::passed_round(messages, rounds);
  std::vector<uint32_t> found(words + 1);
  for (unsigned peer = 0; peer < heap.peers(); ++peer) {
    expected[peer].back() = messages[peer].back();
    SIMTCHECK_CUDA(cudaMemcpyAsync(found.data(), heap.at(peer, data), bytes + 4, cudaMemcpyDefault, heap.stream(peer)));
    SIMTCHECK_CUDA(cudaStreamSynchronize(heap.stream(peer)));
    SIMTCHECK_EQUAL(found, expected[peer], "the words on device ", peer);
  }
}

SIMTCHECK_PROPERTY("scheduler/peer-devices", c) {
  const auto wanted = c.integer<unsigned>("devices", 1, 4, {2, 3});
  c.use_device({.count = wanted});
  const size_t words = c.size("words", 1, 600, {128});
  const auto rounds = c.integer<unsigned>("rounds", 1, 3);
  check_device_ring(wanted, words, rounds, uint64_t{1} << c.integer("alignment_bits", 0, 12));
}

SIMTCHECK_PROPERTY("proof/ring-of-devices", c, .exhaustive = true) {
  const auto wanted = c.integer<unsigned>("devices", 1, 4);
  c.use_device({.count = wanted});
  check_device_ring(wanted, 130, c.integer<unsigned>("rounds", 1, 3), 4);
}

SIMTCHECK_PROPERTY("scheduler/peer-refusals", c) {
  const auto excess = c.integer<unsigned>("excess", 1, 100);
  const Scratch<device::TimedPeerList> result(1);
  const auto partition = [&](device::PeerFlags flags, unsigned blocks) {
    device::time_partition<Branches::with>(flags, blocks, result.data());
  };
  SIMTCHECK_REFUSED("peers=0", partition({0, 0}, 1));
  SIMTCHECK_REFUSED("from 1 to 64", partition({0, 64 + excess}, 1));
  SIMTCHECK_REFUSED("only 10 bits", partition({1023 + excess}, 1));
  SIMTCHECK_REFUSED("blocks=0", partition({}, 0));
  SIMTCHECK_REFUSED("rank=", device::upload(constant_arguments, {.peers = 4, .rank = 3 + excess}));
  SIMTCHECK_REFUSED("heap=null", device::validated({.peers = 1}));

  // No device holds this many blocks of 128 threads. The storage is never touched, so it need not all exist.
  const unsigned peers = 100'000 + excess;
  const uint64_t needed = SymmetricHeap::storage_bytes(peers, 64);
  SIMTCHECK_REFUSED("peers=0", SymmetricHeap::storage_bytes(0, 64));
  SIMTCHECK_REFUSED("must fit in 64 bits", SymmetricHeap::storage_bytes(peers, uint64_t{1} << 60));
  SIMTCHECK_REFUSED("storage_bytes()", SymmetricHeap(result.data(), needed - excess, peers, 64));
  SymmetricHeap heap(result.data(), needed, peers, 64);
  SIMTCHECK_REFUSED("power of two", heap.allocate(4, 3 * uint64_t{excess}));
  SIMTCHECK_REFUSED("up to 4096", heap.allocate(4, 8192));
  SIMTCHECK_REFUSED("exhausted", heap.allocate(UINT64_MAX - excess));
  const uint64_t data = *heap.allocate(8), large = *heap.allocate(8), small = *heap.allocate(4),
                 odd = *heap.allocate(3);
  SIMTCHECK_REFUSED("whole 4-byte words", device::ring_exchange(heap, odd, {large, small}, 1));
  SIMTCHECK_REFUSED("inbox=", device::ring_exchange(heap, data, {small, large}, 1));
  SIMTCHECK_REFUSED("flag=", device::ring_exchange(heap, data, {large, large}, 1));
  SIMTCHECK_REFUSED("round=0", device::ring_exchange(heap, data, {large, small}, 0));
  SIMTCHECK_REFUSED("must all be resident", device::ring_exchange(heap, data, {large, small}, 1));
}

}  // namespace
}  // namespace simtcheck::peers
