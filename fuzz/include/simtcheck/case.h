// One case of a property: plain data with named fields.
//
// Each draw defines a field. While fuzzing it makes a value up; while shrinking or replaying it returns the one
// stored under that name. So a later draw may depend on an earlier one, and a saved case outlives changes to the
// ranges. A name is used once in a case. Ranges include both ends. A property has no other source of randomness.
#pragma once

#include <vector_types.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "simtcheck/detail/draw.h"
#include "simtcheck/simulator.h"

namespace simtcheck {

class Case {
 public:
  explicit Case(detail::CaseState& state) : state_(state) {}
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;

  // Any integer, favouring the ends, zero and those `favourites` that are in range. Shrinks toward zero.
  template <class T = int>
  T integer(std::string_view name, detail::Same<T> min, detail::Same<T> max,
            const std::vector<detail::Same<T>>& favourites = {}) {
    static_assert(std::is_integral_v<T>);
    return static_cast<T>(draw_integer(name, detail::elements<T>(min, max), {favourites.begin(), favourites.end()}));
  }

  // A count of elements. It favours 0, 1, primes, and multiples of 32, of `tiles` and powers of two, each give or
  // take one. Most sizes are small, however large `max` is. The closing table shows their spread.
  size_t size(std::string_view name, size_t min, size_t max, const std::vector<size_t>& tiles = {});

  // An upper limit for a draw, which may be higher where cases run faster.
  size_t limit(size_t simulator, size_t gpu) const;

  // A multiple of `step`.
  int multiple(std::string_view name, int step, int min, int max);

  // True `percent` times in a hundred. Shrinks toward false.
  bool flag(std::string_view name, int percent = 50);

  // One of some integers. Shrinks toward zero.
  template <class T = int>
  T one_of(std::string_view name, const std::vector<detail::Same<T>>& values) {
    static_assert(std::is_integral_v<T>);
    return static_cast<T>(draw_one_of(name, detail::elements<T>(0, 0), {values.begin(), values.end()}));
  }

  // One of some words. Shrinks toward the first.
  std::string choice(std::string_view name, const std::vector<std::string_view>& words);

  // The same, for values that the case file knows by a word: choice<Op>("op", {{"sum", Op::sum}, {"max", Op::max}}).
  template <class T>
  T choice(std::string_view name, const std::vector<std::pair<std::string_view, T>>& options) {
    std::vector<std::string_view> words;
    words.reserve(options.size());
    for (const auto& option : options) words.push_back(option.first);
    return options[draw_word(name, words)].second;
  }

  // Counts through 0 to `count` - 1 from case to case, so that `count` cases try them all.
  size_t each(std::string_view name, size_t count);

  // A finite float or double.
  template <class T = float>
  T real(std::string_view name, detail::Same<T> min, detail::Same<T> max) {
    static_assert(std::is_floating_point_v<T>);
    return static_cast<T>(draw_real(name, detail::elements<T>(min, max)));
  }

  // Any float or double, favouring both zeros, denormals, the largest values, infinities and NaN.
  template <class T = float>
  T awkward(std::string_view name) {
    return static_cast<T>(draw_real(name, awkward_elements<T>()));
  }

  // Threads in a block: whole warps, or any number, or three sides with a product of at most `max_threads`.
  int block_size(std::string_view name, int max_threads = 1024) { return multiple(name, 32, 32, max_threads); }
  int ragged_block_size(std::string_view name, int max_threads = 1024);
  dim3 block_shape(std::string_view name, int max_threads = 1024);
  dim3 grid_shape(std::string_view name, int max_blocks);

  // A vector with what `draw_item()` returns for each item. Fields that it draws belong to the item, and an item
  // that is a single value draws it under the name "". Shrinking drops items.
  template <class Draw>
  auto list(std::string_view name, size_t min_items, size_t max_items, Draw draw_item) {
    std::vector<decltype(draw_item())> items;
    const size_t count = begin_list(name, min_items, max_items);
    items.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      begin_item(i);
      items.push_back(draw_item());
      end_scope();
    }
    end_scope();
    return items;
  }

  template <class T = int>
  std::vector<T> integers(std::string_view name, size_t count, detail::Same<T> min, detail::Same<T> max) {
    return list(name, count, count, [&] { return integer<T>("", min, max); });
  }

  // Bulk data, stored as a recipe until it has shrunk to a few elements. The patterns are uniform, constant, ramp,
  // small, negative, cancelling pairs, mixed magnitudes, the range's ends, and a lone extreme. Floats are finite.
  template <class T>
  std::vector<T> data(std::string_view name, size_t count, detail::Same<T> min, detail::Same<T> max) {
    return fill<T>(name, count, detail::elements<T>(min, max));
  }

  // Integers of the type's whole range.
  template <class T>
  std::vector<T> data(std::string_view name, size_t count) {
    static_assert(std::is_integral_v<T>, "give floats a range, or use awkward_data");
    return data<T>(name, count, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  }

  // Floats that hold whole numbers, so that small sums and products are exact.
  template <class T>
  std::vector<T> whole_data(std::string_view name, size_t count, detail::Same<T> min, detail::Same<T> max) {
    return fill<T>(name, count, detail::elements<T>(min, max, Kind::whole));
  }

  // Floats of every kind, with infinities and NaNs.
  template <class T>
  std::vector<T> awkward_data(std::string_view name, size_t count) {
    return fill<T>(name, count, awkward_elements<T>());
  }

  // Drops the case unless `condition` holds. A dropped case does not count.
  void assume(bool condition);

  // Counts the case under `label` in the closing table. A label that never holds shows as 0%.
  void classify(std::string_view label, bool condition = true);

  // Saves a file beside the case file, if the case fails.
  void attach(std::string_view file_name, std::string content);

  // Asks the simulator for a smaller device or another launch order. Call it before any CUDA call.
  // A GPU stays as it is, and the result there is false.
  bool use_device(const Device& device);

  // Asks the simulator to count instructions and accesses. Call it before any CUDA call.
  void start_profile();

  // The counts so far, after waiting for the device. A GPU gives none.
  std::optional<Profile> profile();

 private:
  using Wide = detail::Wide;
  using Kind = detail::Elements::Kind;

  template <class T>
  static detail::Elements awkward_elements() {
    static_assert(std::is_floating_point_v<T>);
    return detail::elements<T>(std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max(), Kind::awkward);
  }

  template <class T>
  std::vector<T> fill(std::string_view name, size_t count, const detail::Elements& elements) {
    std::vector<T> values(count);
    draw_data(name, elements, values.data(), count);
    return values;
  }

  Wide draw_integer(std::string_view name, const detail::Elements& range, const std::vector<Wide>& favourites);
  Wide draw_one_of(std::string_view name, const detail::Elements& type, const std::vector<Wide>& values);
  size_t draw_word(std::string_view name, const std::vector<std::string_view>& words);
  double draw_real(std::string_view name, const detail::Elements& elements);
  void draw_data(std::string_view name, const detail::Elements& elements, void* values, size_t count);
  size_t begin_list(std::string_view name, size_t min_items, size_t max_items);
  void begin_item(size_t index);
  void end_scope();

  detail::CaseState& state_;
};

}  // namespace simtcheck
