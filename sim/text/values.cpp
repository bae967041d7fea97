#include "sim/text/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

namespace simtcheck::sim {
namespace {

// Loads and stores move bits, so a value is shown in the ways that look likely.
std::string scalar_text(std::span<const std::byte> bytes) {
  constexpr int64_t kLargestCount = 1 << 24;
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  const auto number = bytes.size() == 4 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
  if (number > -kLargestCount / 256 && number < kLargestCount) return std::to_string(number);
  const auto is_likely = [](double real) { return std::abs(real) > 1e-9 && std::abs(real) < 1e12; };
  if (const auto real = std::bit_cast<float>(static_cast<uint32_t>(bits)); bytes.size() == 4 && is_likely(real))
    return fmt::format("{:#x} ({} as a float)", bits, real);
  if (const auto real = std::bit_cast<double>(bits); is_likely(real))
    return fmt::format("{:#x} ({} as a double)", bits, real);
  return fmt::format("{:#x}", bits);
}

}  // namespace

std::string value_text(std::span<const std::byte> bytes, size_t element) {
  element = std::min(element != 0 ? element : bytes.size(), sizeof(uint64_t));
  if (bytes.size() <= element) return scalar_text(bytes);
  std::vector<std::string> parts;
  for (; !bytes.empty(); bytes = bytes.subspan(std::min(element, bytes.size())))
    parts.push_back(scalar_text(bytes.first(std::min(element, bytes.size()))));
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

}  // namespace simtcheck::sim
