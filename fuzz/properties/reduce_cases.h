// Cases for the reductions and scans: a type, an operator and the data.
#pragma once

#include <simtcheck/simtcheck.h>

#include <algorithm>
#include <span>

#include "simtcheck/model/reduce.h"

namespace simtcheck::properties {

// Calls check(T{}) for a drawn element type.
template <class Check>
void with_element_type(Case& c, Check check) {
  const std::string type = c.choice("type", {"u32", "i32", "u64", "f32", "f64"});
  if (type == "u32") check(uint32_t{});
  if (type == "i32") check(int32_t{});
  if (type == "u64") check(uint64_t{});
  if (type == "f32") check(float{});
  if (type == "f64") check(double{});
}

inline model::Operator draw_operator(Case& c) {
  using model::Operator;
  return c.choice<Operator>("operator", {{"sum", Operator::sum}, {"min", Operator::min}, {"max", Operator::max}});
}

// Calls call(op) with the library's operator for the model's.
template <class Sum, class Min, class Max, class Call>
void with_operator(model::Operator op, Call call) {
  if (op == model::Operator::sum) call(Sum{});
  if (op == model::Operator::min) call(Min{});
  if (op == model::Operator::max) call(Max{});
}

inline uint32_t draw_block_threads(Case& c) {
  return c.flag("wide_block", 6) ? c.block_size("block_threads") : c.block_size("block_threads", 96);
}

// Mostly a few tiles with a ragged end, since one tile tests little. On a GPU, one case in 5,000 has up to 2^26
// elements.
inline size_t draw_length(Case& c, size_t tile, size_t blocks) {
  constexpr size_t kHuge = size_t{1} << 26;
  if (c.each("turn", 5000) == 4999 && c.limit(0, 1) == 1) return c.integer<size_t>("n", kHuge / 8, kHuge);
  const size_t most = c.limit(1 << 16, 1 << 20);
  if (c.flag("any_length", 10)) return c.size("n", 0, most, {tile, tile * blocks});
  const size_t tiles =
      c.size("whole_tiles", 0, std::min<size_t>(most / tile, c.flag("many_tiles", 5) ? 200 : 4), {blocks});
  return tiles * tile + c.size("more_elements", 0, tile - 1);
}

// Float sums stay below half the largest value.
template <class T>
std::vector<T> draw_values(Case& c, size_t n, model::Operator op) {
  if constexpr (std::is_integral_v<T>) {
    return c.data<T>("values", n);
  } else {
    using Limits = std::numeric_limits<T>;
    const T terms = op == model::Operator::sum ? 4 * (static_cast<T>(n) + 1) : 1;
    const std::string numbers = c.choice("numbers", {"whole", "moderate", "huge", "denormal"});
    if (numbers == "whole") {
      const T most = std::max<T>(1, std::floor(2 / Limits::epsilon() / terms));  // Small enough to add up exactly.
      return c.whole_data<T>("values", n, -most, most);
    }
    const T most = numbers == "moderate" ? 1000 : numbers == "huge" ? Limits::max() / terms : Limits::min();
    return c.data<T>("values", n, -most, most);
  }
}

// An array on the device that may start off a 16-byte boundary.
template <class T>
class ShiftedInput {
 public:
  ShiftedInput(Case& c, size_t n, model::Operator op)
      : shift_(c.flag("unaligned", 15) ? c.integer("shift", 1, 3) : 0), input_(padded(draw_values<T>(c, n, op))) {}

  explicit ShiftedInput(const std::vector<T>& values) : shift_(0), input_(values) {}

  const T* data() const { return size() == 0 ? nullptr : input_.data() + shift_; }
  size_t size() const { return input_.size() - shift_; }
  std::span<const T> values() const { return std::span<const T>(input_.values()).subspan(shift_); }

 private:
  std::vector<T> padded(std::vector<T> values) const {
    values.insert(values.begin(), shift_, std::numeric_limits<T>::max());
    return values;
  }

  size_t shift_;
  Input<T> input_;
};

}  // namespace simtcheck::properties
