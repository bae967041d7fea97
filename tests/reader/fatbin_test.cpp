#include "sim/binary/fatbin.h"

#include <lz4.h>
#include <zstd.h>

#include <cstring>

#include "tests/reader/helpers.h"

namespace simtcheck::sim {
namespace {

constexpr uint16_t kPtx = 1;
constexpr uint16_t kCubin = 2;
constexpr uint64_t kLz4 = 0x2000;
constexpr uint64_t kZstd = 0x8000;
constexpr uint64_t kSpecific = 0x100000;

struct Wrapper {
  uint32_t magic = 0x466243b1;
  uint32_t version = 1;
  const void* fatbin = nullptr;
  const void* units = nullptr;
};

template <class T>
void put(std::string& bytes, size_t offset, T value) {
  std::memcpy(&bytes[offset], &value, sizeof value);
}

std::string entry(uint16_t kind, uint32_t architecture, const std::string& text, uint64_t flags = 0) {
  std::string payload = text + std::string(100, '\0');
  const int size = static_cast<int>(text.size()) + 1;
  if ((flags & kZstd) != 0) payload.resize(ZSTD_compress(payload.data(), payload.size(), text.c_str(), size, 1));
  if ((flags & kLz4) != 0) payload.resize(LZ4_compress_default(text.c_str(), payload.data(), size, size + 99));
  std::string header(80, '\0');
  put(header, 0, kind);
  put<uint32_t>(header, 4, header.size());
  put<uint64_t>(header, 8, payload.size());
  put<uint32_t>(header, 16, payload.size());
  put(header, 28, architecture);
  put(header, 40, flags);
  put<uint64_t>(header, 56, size);
  return header + payload;
}

std::string fatbin(const std::string& entries) {
  std::string header("\x50\xed\x55\xba\x01\x00\x10\x00........", 16);
  put<uint64_t>(header, 8, entries.size());
  return header + entries;
}

std::string ptx_of(const std::string& bytes) { return binary::ptx_of_bytes(std::as_bytes(std::span(bytes))); }

TEST(Fatbin, ReadsWhatNvccWrites) {
  EXPECT_EQ(show(Parsed(ptx_of(read_file(BUILD_DIR "/compiled.fatbin"))).body),
            show(Parsed(read_file(BUILD_DIR "/lineinfo.ptx")).body));
}

TEST(Fatbin, UndoesEachCompression) {
  for (const uint64_t flags : {uint64_t{0}, kLz4, kZstd})
    EXPECT_EQ(ptx_of(fatbin(entry(kPtx, 90, kHeader, flags))), kHeader);
}

TEST(Fatbin, ChoosesThePtxThatTheDriverWould) {
  const std::string others =
      entry(kPtx, 75, "75") + entry(kPtx, 86, "86") + entry(kPtx, 100, "100") + entry(kCubin, 90, "c");
  EXPECT_EQ(ptx_of(fatbin(others)), "86");
  EXPECT_EQ(ptx_of(fatbin(others + entry(kPtx, 90, "90") + entry(kPtx, 90, "90a", kSpecific))), "90a");
  EXPECT_EQ(ptx_of(fatbin(entry(kPtx, 120, "120") + entry(kPtx, 100, "100"))), "100");
}

TEST(Fatbin, SaysHowToGetPtx) {
  for (const std::string& entries : {entry(kCubin, 90, "c"), std::string()}) {
    EXPECT_TRUE(refuses([&] { ptx_of(fatbin(entries)); }, "-gencode arch=compute_90,code=compute_90"));
    EXPECT_TRUE(refuses([&] { ptx_of(fatbin(entries)); }, "CMAKE_CUDA_ARCHITECTURES"));
  }
  EXPECT_TRUE(refuses([] { binary::ptx_of_image("\177ELF...."); }, "cubin"));
}

TEST(Fatbin, FollowsWrappersToEachLinkedUnit) {
  const std::string first = fatbin(entry(kPtx, 90, "first"));
  const std::string machine_code = fatbin(entry(kCubin, 90, "c"));
  const std::string second = fatbin(entry(kPtx, 80, "second", kZstd));
  const std::array<const void*, 4> units{first.data(), machine_code.data(), second.data(), nullptr};
  const Wrapper linked{.version = 2, .fatbin = machine_code.data(), .units = units.data()};
  EXPECT_EQ(binary::ptx_of_wrapper(&linked), (std::vector<std::string>{"first", "second"}));
  const Wrapper plain{.fatbin = first.data()};
  for (const void* image : std::array<const void*, 3>{&plain, first.data(), "first"})
    EXPECT_EQ(binary::ptx_of_image(image), std::vector<std::string>{"first"});
}

TEST(Fatbin, RefusesEveryTruncation) {
  const std::string whole = fatbin(entry(kPtx, 90, kHeader, kZstd));
  for (size_t size = 4; size < whole.size(); ++size)
    EXPECT_TRUE(refuses([&] { ptx_of(whole.substr(0, size)); }, "damaged"));
}

TEST(Fatbin, RefusesWildSizesAndPointers) {
  const auto with_field = [](size_t offset, uint64_t value) {
    std::string bytes = fatbin(entry(kPtx, 90, kHeader, kLz4));
    put(bytes, offset, value);
    return bytes;
  };
  EXPECT_TRUE(refuses([&] { binary::ptx_of_image(with_field(8, uint64_t{1} << 40).data()); }, "damaged"));
  EXPECT_TRUE(refuses([&] { ptx_of(with_field(16 + 56, 1000)); }, "stated size"));
  EXPECT_TRUE(refuses([&] { ptx_of(with_field(16 + 56, uint64_t{1} << 40)); }, "limit"));
  const Wrapper dangling{.fatbin = reinterpret_cast<const void*>(64)};
  EXPECT_TRUE(refuses([&] { binary::ptx_of_wrapper(&dangling); }, "damaged"));
}

}  // namespace
}  // namespace simtcheck::sim
