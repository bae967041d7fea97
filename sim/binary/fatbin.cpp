// NVIDIA does not document the fat binary. These layouts are what nvcc 12 and 13 write.
#include "sim/binary/fatbin.h"

#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>

#include "sim/base/refused.h"
#include "sim/binary/readable.h"

namespace simtcheck::sim::binary {
namespace {

using Bytes = std::span<const std::byte>;

constexpr uint32_t kWrapperMagic = 0x466243b1;
constexpr uint32_t kFatbinMagic = 0xba55ed50;
constexpr uint32_t kElfMagic = 0x464c457f;

struct Wrapper {
  uint32_t magic;
  uint32_t version;  // 2 after device linking.
  const void* fatbin;
  const void* units;  // In version 2, a null-terminated array of the fat binaries that were linked.
};

struct Header {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t entries_size;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t padded_size;
  uint32_t compressed_size;
  uint32_t unused_at_20[2];
  uint32_t architecture;
  uint64_t unused_at_32;
  uint64_t flags;
  uint64_t unused_at_48;
  uint64_t plain_size;
};
static_assert(sizeof(EntryHeader) == 64);

constexpr uint16_t kPtxEntry = 1;
constexpr uint16_t kCubinEntry = 2;
constexpr uint64_t kLz4 = 0x2000;
constexpr uint64_t kZstd = 0x8000;
constexpr uint64_t kArchitectureSpecific = 0x100000;  // sm_90a

struct Entry {
  EntryHeader header;
  Bytes payload;
};

constexpr std::string_view kHowToEmbedPtx =
    "Compile with nvcc -arch=sm_90, or add -gencode arch=compute_90,code=compute_90. In CMake, put 90 (not 90-real or "
    "native) in CMAKE_CUDA_ARCHITECTURES";

[[noreturn]] void refuse_damaged(std::string_view how) {
  throw Refused(fmt::format("the fat binary is damaged: {}. Build the program again", how));
}

// Removes `size` bytes from the front of `bytes`, and returns them.
Bytes take(Bytes& bytes, uint64_t size, std::string_view what) {
  if (size > bytes.size())
    refuse_damaged(fmt::format("{} needs {} bytes, but only {} are left", what, size, bytes.size()));
  const Bytes front = bytes.first(size);
  bytes = bytes.subspan(size);
  return front;
}

template <class T>
T load(Bytes bytes, std::string_view what) {
  T value;
  std::memcpy(&value, take(bytes, sizeof(T), what).data(), sizeof(T));
  return value;
}

uint32_t magic_of(Bytes bytes) {
  return bytes.size() < sizeof(uint32_t) ? 0 : load<uint32_t>(bytes, "its magic number");
}

std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

std::vector<Entry> entries_of(Bytes bytes) {
  const auto header = load<Header>(bytes, "its header");
  if (header.magic != kFatbinMagic || header.header_size < sizeof(Header)) refuse_damaged("its header is not one");
  if (header.version != 1)
    throw Refused(fmt::format("the fat binary has format {}, which nvcc 12 and 13 do not write", header.version));
  take(bytes, header.header_size, "its header");
  Bytes rest = take(bytes, header.entries_size, "its list of entries");
  std::vector<Entry> entries;
  while (!rest.empty()) {
    const auto entry = load<EntryHeader>(rest, "an entry's header");
    if (entry.header_size < sizeof(EntryHeader)) refuse_damaged("an entry's header is too short");
    take(rest, entry.header_size, "an entry's header");
    entries.push_back({entry, take(rest, entry.padded_size, "an entry")});
  }
  return entries;
}

// The entry that an H100's driver would compile: the newest that fits, and for sm_90a the one with those features.
// Failing that it is the oldest, which runs until it needs something that an H100 lacks.
const Entry* choose_ptx(const std::vector<Entry>& entries) {
  const auto rank = [](const EntryHeader& h) {
    const int64_t target = h.architecture;
    return std::pair(target <= kNewestTarget ? target : -target, h.flags & kArchitectureSpecific);
  };
  const Entry* best = nullptr;
  for (const Entry& entry : entries) {
    if (entry.header.kind != kPtxEntry) continue;
    if (best == nullptr || rank(entry.header) > rank(best->header)) best = &entry;
  }
  return best;
}

[[noreturn]] void refuse_without_ptx(const std::vector<Entry>& entries) {
  const auto first_of_kind = [&](uint16_t kind) {
    return std::ranges::find_if(entries, [&](const Entry& entry) { return entry.header.kind == kind; });
  };
  if (const auto cubin = first_of_kind(kCubinEntry); cubin != entries.end()) {
    throw Refused(fmt::format("the binary has machine code for sm_{} but no PTX, which the simulator needs. {}",
                              cubin->header.architecture, kHowToEmbedPtx));
  }
  throw Refused(
      fmt::format("the binary has no PTX, which the simulator needs; link-time optimisation (-dlto) leaves "
                  "none. {}",
                  kHowToEmbedPtx));
}

void check_size(uint64_t size) {
  if (size > kMaxPtxBytes) throw Refused(fmt::format("the PTX has {} bytes, and the limit is {}", size, kMaxPtxBytes));
}

std::string text_before_nul(Bytes bytes) {
  const std::string_view text = as_text(bytes).substr(0, as_text(bytes).find('\0'));
  check_size(text.size());
  return std::string(text);
}

std::string contents(const Entry& entry) {
  const EntryHeader& header = entry.header;
  if ((header.flags & (kLz4 | kZstd)) == 0) {
    check_size(entry.payload.size());
    return std::string(as_text(entry.payload));
  }
  Bytes payload = entry.payload;
  const std::string_view packed = as_text(take(payload, header.compressed_size, "the compressed PTX"));
  check_size(std::max<uint64_t>(header.plain_size, packed.size()));
  // Left unset, so that a damaged size touches no memory.
  const auto buffer = std::make_unique_for_overwrite<char[]>(header.plain_size);
  const size_t size = (header.flags & kZstd) != 0
                          ? ZSTD_decompress(buffer.get(), header.plain_size, packed.data(), packed.size())
                          : LZ4_decompress_safe(packed.data(), buffer.get(), static_cast<int>(packed.size()),
                                                static_cast<int>(header.plain_size));
  if (size != header.plain_size) refuse_damaged("its PTX does not decompress to the stated size");
  return {buffer.get(), size};
}

std::string decompress(const Entry& entry) {
  std::string text = contents(entry);
  text.resize(std::strlen(text.c_str()));
  return text;
}

std::string ptx_of_fatbin(Bytes bytes) {
  const std::vector<Entry> entries = entries_of(bytes);
  const Entry* chosen = choose_ptx(entries);
  if (chosen == nullptr) refuse_without_ptx(entries);
  return decompress(*chosen);
}

// A unit without PTX does no harm unless its code is called: the device runtime that nvcc links in is one.
std::vector<std::string> ptx_of_units(const ReadableMemory& memory, const Wrapper& wrapper) {
  std::vector<std::string> texts;
  std::optional<std::vector<Entry>> first_without_ptx;
  Bytes pointers = memory.from(wrapper.units);
  while (const auto* unit = load<const void*>(pointers, "its list of units")) {
    pointers = pointers.subspan(sizeof unit);
    const std::vector<Entry> entries = entries_of(memory.from(unit));
    if (const Entry* chosen = choose_ptx(entries)) {
      texts.push_back(decompress(*chosen));
    } else if (!first_without_ptx) {
      first_without_ptx = entries;
    }
  }
  if (!texts.empty()) return texts;
  if (first_without_ptx) refuse_without_ptx(*first_without_ptx);
  return {ptx_of_fatbin(memory.from(wrapper.fatbin))};
}

std::vector<std::string> unwrap(const ReadableMemory& memory, Bytes bytes) {
  const auto wrapper = load<Wrapper>(bytes, "its wrapper");
  if (wrapper.magic != kWrapperMagic) refuse_damaged("its wrapper is not one");
  if (wrapper.version == 2 && wrapper.units != nullptr) return ptx_of_units(memory, wrapper);
  return {ptx_of_fatbin(memory.from(wrapper.fatbin))};
}

}  // namespace

std::vector<std::string> ptx_of_wrapper(const void* wrapper) {
  const ReadableMemory memory;
  return unwrap(memory, memory.from(wrapper));
}

std::string cubin_of_wrapper(const void* wrapper) {
  const ReadableMemory memory;
  for (const Entry& entry : entries_of(memory.from(load<Wrapper>(memory.from(wrapper), "its wrapper").fatbin))) {
    if (entry.header.kind == kCubinEntry && entry.header.architecture == kNewestTarget) return contents(entry);
  }
  return {};
}

std::vector<std::string> ptx_of_image(const void* image) {
  const ReadableMemory memory;
  const Bytes bytes = memory.from(image);
  if (bytes.empty()) throw Refused("the code to load is not in readable memory");
  // Text may end within four bytes, and its length is not known.
  const Bytes start = bytes.first(strnlen(static_cast<const char*>(image), std::min(bytes.size(), sizeof(uint32_t))));
  switch (magic_of(start)) {
    case kWrapperMagic:
      return unwrap(memory, bytes);
    case kFatbinMagic:
    case kElfMagic:
      return {ptx_of_bytes(bytes)};
    default:
      return {text_before_nul(bytes)};
  }
}

std::string ptx_of_bytes(Bytes bytes) {
  if (magic_of(bytes) == kFatbinMagic) return ptx_of_fatbin(bytes);
  if (magic_of(bytes) == kElfMagic) {
    throw Refused(
        "this is a cubin, which has machine code but no PTX. Make it with nvcc -arch=sm_90 -ptx or -fatbin. In CMake, "
        "set the target property CUDA_PTX_COMPILATION");
  }
  check_size(bytes.size());
  return std::string(as_text(bytes));
}

}  // namespace simtcheck::sim::binary
