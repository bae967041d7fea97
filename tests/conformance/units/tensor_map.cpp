// Tensor maps: which ones the driver makes, and what copies and reductions through them do.
#include <cuda.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "unit.h"

namespace conformance {
namespace {

constexpr uint32_t kSharedBytes = 8192;  // The mbarrier comes after.
constexpr size_t kTensorWords = 8192;
constexpr int kElementSizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

struct Copy {
  std::vector<cuuint64_t> sizes;
  std::vector<cuuint32_t> box;  // For im2col, the channels and the pixels.
  std::vector<int> corner;
  int type = CU_TENSOR_MAP_DATA_TYPE_UINT32;
  int swizzle = 0;
  int fill = 0;
  std::vector<cuuint32_t> steps = {1, 1, 1, 1, 1};
  std::vector<int> lower, upper, offsets;  // Of im2col.
  std::string operation = "load";          // Or "store", or a reduction.
  uint32_t place = 0;
  std::string edits;   // tensormap.replace instructions, on the map at %arg0.
  uint32_t bytes = 0;  // If the edits change them.
  uint32_t misalignment = 0;
  uint32_t padding = 16;

  bool is_im2col() const { return !lower.empty(); }
};

template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  require_success(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr));
  return reinterpret_cast<Function*>(function);
}

CUresult encode(CUtensorMap& map, const Copy& c, void* tensor) {
  std::vector<cuuint64_t> strides{(c.sizes[0] * kElementSizes[c.type] + 15) / 16 * 16 + c.padding};
  while (strides.size() < c.sizes.size()) strides.push_back(strides.back() * c.sizes[strides.size()]);
  const auto type = static_cast<CUtensorMapDataType>(c.type);
  const auto swizzle = static_cast<CUtensorMapSwizzle>(c.swizzle);
  const auto fill = static_cast<CUtensorMapFloatOOBfill>(c.fill);
  void* start = static_cast<char*>(tensor) + c.misalignment;
  if (c.is_im2col()) {
    return driver_function<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col")(
        &map, type, c.sizes.size(), start, c.sizes.data(), strides.data(), c.lower.data(), c.upper.data(), c.box[0],
        c.box[1], c.steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, fill);
  }
  return driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled")(
      &map, type, c.sizes.size(), start, c.sizes.data(), strides.data(), c.box.data(), c.steps.data(),
      CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, fill);
}

std::string name_of(const Copy& c) {
  std::string name = fmt::format("{} type {} sizes {} box {} at {} swizzle {} fill {} steps {} place {}", c.operation,
                                 c.type, c.sizes, c.box, c.corner, c.swizzle, c.fill, fmt::join(c.steps, ""), c.place);
  if (c.is_im2col()) name += fmt::format(" im2col {} {} {}", c.lower, c.upper, c.offsets);
  if (c.misalignment != 0 || c.padding != 16) name += fmt::format(" start {} padding {}", c.misalignment, c.padding);
  return c.edits.empty() ? name : name + " " + c.edits;
}

uint32_t bytes_of(const Copy& c) {
  uint32_t bytes = kElementSizes[c.type];
  for (size_t axis = 0; axis < c.box.size(); ++axis)
    bytes *= c.is_im2col() || axis == 0 ? c.box[axis] : (c.box[axis] + c.steps[axis] - 1) / c.steps[axis];
  return c.bytes != 0 ? c.bytes : bytes;
}

// A load gives up after a while, and leaves in the first word whether its bytes were those expected.
std::string instructions_for(const Copy& c) {
  const std::string tensor = fmt::format("[%arg0, {{{}}}]", fmt::join(c.corner, ", "));
  if (c.operation != "load") {
    const bool stores = c.operation == "store";
    return fmt::format(R"(cp{}.async.bulk.tensor.{}d.global.shared::cta{}{}.bulk_group {}, [space+{}];
cp.async.bulk.commit_group;
cp.async.bulk.wait_group 0;
)",
                       stores ? "" : ".reduce", c.sizes.size(), stores ? "" : "." + c.operation,
                       c.is_im2col() ? ".im2col_no_offs" : ".tile", tensor, c.place);
  }
  return fmt::format(R"(mbarrier.init.shared.b64 [space+{0}], 1;
fence.proxy.async;
mbarrier.arrive.expect_tx.shared.b64 _, [space+{0}], {1};
cp.async.bulk.tensor.{2}d.shared::cluster.global{3}.mbarrier::complete_tx::bytes [space+{4}], {5}, [space+{0}]{6};
mov.u64 %d0, %globaltimer;
add.u64 %d0, %d0, 20000000;
WAIT:
mbarrier.test_wait.parity.shared.b64 %p1, [space+{0}], 0;
mov.u64 %d1, %globaltimer;
setp.lt.and.u64 %p2, %d1, %d0, !%p1;
@%p2 bra WAIT;
@!%p1 st.shared.b32 [space], 0xBAD;
)",
                     kSharedBytes, bytes_of(c), c.sizes.size(), c.is_im2col() ? ".im2col" : "", c.place, tensor,
                     c.is_im2col() ? fmt::format(", {{{}}}", fmt::join(c.offsets, ", ")) : "");
}

// Some words are given tiny exponents, for the types that flush them.
Words draw(std::mt19937& random, size_t count) {
  Words words = random_words(random, count);
  for (size_t index = 0; index < count; index += 1 + random() % 4) words[index] &= 0x80ff'87ff;
  return words;
}

void run(const Copy& c, const Report& report) {
  std::mt19937 random = random_for(name_of(c));
  const DeviceWords tensor(draw(random, kTensorWords));
  const DeviceWords shared(draw(random, kSharedBytes / 4));
  CUtensorMap map;
  if (const CUresult error = encode(map, c, tensor.address())) return report(name_of(c), {error});
  if (c.corner.empty()) return report(name_of(c), {CUDA_SUCCESS});
  Words map_words(sizeof map / 4);
  std::memcpy(map_words.data(), &map, sizeof map);
  const DeviceWords on_device(map_words);
  run_kernel(fmt::format(R"({}setp.ne.u32 %p0, %thread, 0;
@%p0 bra DONE;
add.u64 %d2, %arg2, 256;
{}
fence.proxy.tensormap::generic.release.gpu;
fence.proxy.tensormap::generic.acquire.gpu [%arg0], 128;
{}DONE:
{})",
                         copy_to_shared("%arg1", kSharedBytes), c.edits, instructions_for(c),
                         copy_from_shared("%arg1", kSharedBytes)),
             {argument(on_device), argument(shared), argument(tensor)}, 128, kSharedBytes + 8);
  report(name_of(c), c.operation == "load" ? shared.read() : tensor.read());
}

std::vector<Copy> moves() {
  std::vector<Copy> all = {
      {{100}, {32}, {8}},
      {{50}, {32}, {28}},
      {{9, 7}, {16, 4}, {0, 5}},
      {{12, 5, 4}, {8, 3, 2}, {8, 3, 1}},
      {{8, 3, 4, 5}, {4, 2, 3, 2}, {4, 2, 0, 4}},
      {{6, 3, 2, 3, 4}, {8, 2, 2, 2, 3}, {0, 1, 1, 0, 2}},
      {.sizes = {21, 7}, .box = {32, 4}, .corner = {0, 1}, .type = CU_TENSOR_MAP_DATA_TYPE_UINT8},
      {.sizes = {24, 20}, .box = {8, 8}, .corner = {4, 1}, .steps = {1, 3, 1, 1, 1}},
      {.sizes = {8, 9, 9}, .box = {4, 6, 5}, .corner = {0, 5, 2}, .steps = {1, 2, 4, 1, 1}},
      {.sizes = {40, 20}, .box = {16, 4}, .corner = {4, 1}, .steps = {2, 1, 1, 1, 1}},
      {.sizes = {8, 10, 3}, .box = {8, 16}, .corner = {0, 2, 0}, .lower = {0}, .upper = {0}, .offsets = {0}},
      {.sizes = {12, 5, 4, 2},
       .box = {8, 32},
       .corner = {8, 3, 1, 0},
       .swizzle = 1,
       .lower = {0, 0},
       .upper = {0, 0},
       .offsets = {0, 0}}};
  for (int swizzle = 1; swizzle <= 3; ++swizzle) {
    for (cuuint32_t width = 4; width <= 4U << swizzle; width *= 2)
      all.push_back({.sizes = {48, 20}, .box = {width, 19}, .corner = {4, 0}, .swizzle = swizzle, .place = 384});
  }
  for (int type = 0; type < std::ssize(kElementSizes); ++type)
    all.push_back({.sizes = {48, 9}, .box = {32, 8}, .corner = {32, 3}, .type = type});
  return all;
}

std::vector<Copy> loads() {
  std::vector<Copy> all = {{{20, 7}, {16, 4}, {-4, -2}}, {{20, 7}, {16, 4}, {400, 2}}};
  for (int type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16; type < std::ssize(kElementSizes); ++type)
    all.push_back({.sizes = {21, 3}, .box = {32, 4}, .corner = {-8, 0}, .type = type, .fill = 1});
  const auto im2col = [&](Copy copy, std::vector<int> lower, std::vector<int> upper, std::vector<int> offsets) {
    copy.lower = std::move(lower), copy.upper = std::move(upper), copy.offsets = std::move(offsets);
    all.push_back(copy);
  };
  im2col({{8, 10, 3}, {8, 40}, {0, -1, 0}}, {-1}, {-1}, {2});
  im2col({{8, 6, 5, 2}, {4, 64}, {4, 2, -1, 0}}, {-1, -2}, {-1, 0}, {1, 2});
  im2col({.sizes = {8, 7, 6, 3}, .box = {8, 40}, .corner = {0, 1, -1, 0}, .steps = {1, 2, 3, 1, 1}}, {-1, -1}, {-1, -1},
         {0, 1});
  im2col({.sizes = {32, 4, 3, 3, 2}, .box = {32, 50}, .corner = {0, 0, 0, -1, 0}, .swizzle = 3}, {-1, 0, -1},
         {0, -1, 1}, {1, 0, 2});
  const auto edited = [&](const std::string& field, uint32_t bytes = 0) {
    all.push_back({.sizes = {24, 9},
                   .box = {8, 8},
                   .corner = {8, 3},
                   .type = CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
                   .edits = "tensormap.replace.tile." + field + ";",
                   .bytes = bytes});
  };
  edited("global_address.global.b1024.b64 [%arg0], %d2");
  edited("global_dim.global.b1024.b32 [%arg0], 0, 13");
  edited("global_dim.global.b1024.b32 [%arg0], 1, 5");
  edited("global_stride.global.b1024.b64 [%arg0], 0, 160");
  edited("box_dim.global.b1024.b32 [%arg0], 1, 3", 96);
  edited("element_stride.global.b1024.b32 [%arg0], 1, 2", 128);
  edited("rank.global.b1024.b32 [%arg0], 1");
  edited("swizzle_mode.global.b1024.b32 [%arg0], 1");
  edited("fill_mode.global.b1024.b32 [%arg0], 1");
  edited("interleave_layout.global.b1024.b32 [%arg0], 0");
  for (const int type : {2, 7, 8, 11, 12}) edited(fmt::format("elemtype.global.b1024.b32 [%arg0], {}", type));
  edited("elemtype.global.b1024.b32 [%arg0], 9", 512);
  edited("elemtype.global.b1024.b32 [%arg0], 10", 128);
  return all;
}

std::vector<Copy> reductions() {
  const std::vector<std::pair<std::string, std::vector<int>>> types_by_operation = {
      {"add", {2, 3, 4, 6, 7, 8, 9, 10, 11, 12}},
      {"min", {2, 3, 4, 5, 6, 9}},
      {"max", {2, 3, 4, 5, 6, 9}},
      {"inc", {2}},
      {"dec", {2}},
      {"and", {2, 4}},
      {"or", {2, 4}},
      {"xor", {2, 4}}};
  std::vector<Copy> all;
  for (const auto& [operation, types] : types_by_operation) {
    for (const int type : types)
      all.push_back({.sizes = {45, 19}, .box = {32, 16}, .corner = {16, 4}, .type = type, .operation = operation});
  }
  return all;
}

// With no corner, these are only encoded.
std::vector<Copy> doubtful_maps() {
  return {{{0, 4}, {4, 4}},
          {{8, 4}, {0, 4}},
          {{8, 4}, {3, 4}},
          {{8, 4}, {4, 256}},
          {{8, 4}, {4, 257}},
          {{8, 4}, {256, 256}},
          {{8, 4}, {256, 228}},
          {{8, 4}, {256, 229}},
          {{8, uint64_t{1} << 32}, {4, 4}},
          {{8, (uint64_t{1} << 32) + 1}, {4, 4}},
          {.sizes = {4, 1, 1, 1, 1, 1}, .box = {4, 1, 1, 1, 1, 1}, .steps = {1, 1, 1, 1, 1, 1}},
          {.sizes = {8, 4}, .box = {12, 4}, .swizzle = 1},
          {.sizes = {8, 4}, .box = {36, 4}, .swizzle = 3},
          {.sizes = {8, 4}, .box = {4, 4}, .swizzle = 4},
          {.sizes = {8, 4}, .box = {4, 4}, .fill = 1},
          {.sizes = {8, 4}, .box = {4, 4}, .steps = {1, 0, 1, 1, 1}},
          {.sizes = {8, 4}, .box = {4, 4}, .steps = {1, 8, 1, 1, 1}},
          {.sizes = {8, 4}, .box = {4, 4}, .steps = {1, 9, 1, 1, 1}},
          {.sizes = {8, 4}, .box = {4, 4}, .misalignment = 8},
          {.sizes = {8, 4}, .box = {4, 4}, .swizzle = 1, .misalignment = 16},
          {.sizes = {8, 4}, .box = {4, 4}, .padding = 8},
          {.sizes = {8, 4}, .box = {4, 4}, .lower = {0}, .upper = {0}},
          {.sizes = {8, 4, 2}, .box = {4, 1024}, .lower = {0}, .upper = {0}},
          {.sizes = {8, 4, 2}, .box = {4, 1025}, .lower = {0}, .upper = {0}},
          {.sizes = {8, 4, 2}, .box = {4, 8}, .lower = {2}, .upper = {-2}},
          {.sizes = {8, 4, 4, 2}, .box = {4, 8}, .lower = {-128, 0}, .upper = {127, 0}},
          {.sizes = {8, 4, 4, 2}, .box = {4, 8}, .lower = {-129, 0}, .upper = {0, 0}},
          {.sizes = {8, 4, 4, 4, 2}, .box = {4, 8}, .lower = {0, 0, 0}, .upper = {0, 16, 0}}};
}

}  // namespace

void run_tensor_map_forms(const Report& report) {
  for (const Copy& copy : doubtful_maps()) run(copy, report);
  for (Copy copy : moves()) {
    run(copy, report);
    copy.operation = "store";
    run(copy, report);
  }
  for (const auto family : {loads, reductions}) {
    for (const Copy& copy : family()) run(copy, report);
  }
}

}  // namespace conformance
