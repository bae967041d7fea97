#include "simtcheck/case.h"

#include <algorithm>
#include <cmath>

#include "fuzz/suite/case_state.h"
#include "fuzz/suite/generators.h"
#include "fuzz/suite/recipe.h"
#include "simtcheck/detail/failure.h"

namespace simtcheck {
namespace {

using detail::Elements;
using detail::text;
using detail::Wide;
using fuzz::Fields;
using fuzz::Json;
using fuzz::Mode;
using fuzz::Pattern;

void require(bool condition, std::string_view name, const char* otherwise) {
  if (!condition) throw std::invalid_argument(text("the draw of \"", name, "\" ", otherwise));
}

long double enumerate(Fields& fields, std::string_view name, const Elements& range) {
  const bool is_whole = range.kind == Elements::Kind::integer || range.kind == Elements::Kind::whole;
  require(is_whole, name, "is of real numbers, which an exhaustive property cannot count through");
  return std::ceil(range.min) + fields.next_digit(std::floor(range.max) - std::ceil(range.min) + 1);
}

// Defines a numeric field: the given value after `fit`, or `improvise()`, or the simplest value.
template <class Improvise, class Fit>
long double draw_number(Fields& fields, std::string_view name, const Elements& range, Improvise improvise, Fit fit) {
  require(range.min <= range.max, name, "has an empty range");
  long double value = 0;
  if (const Json* given = fields.given(name)) {
    value = fields.number(name, *given, range);
    if (fields.mode() == Mode::exact && fit(value) != value && !std::isnan(value)) {
      fields.note(name, given->dump() + " is not among the values that the property draws here");
    } else {
      value = fit(value);
    }
  } else {
    value = fields.improvises() ? static_cast<long double>(improvise()) : fit(fuzz::nearest(range, 0));
  }
  fields.set(name, fuzz::number_json(range, value));
  return value;
}

template <class Improvise>
long double draw_number(Fields& fields, std::string_view name, const Elements& range, Improvise improvise) {
  const auto choose = [&]() -> long double {
    return fields.enumerates() ? enumerate(fields, name, range) : improvise();
  };
  return draw_number(fields, name, range, choose, [](long double value) { return value; });
}

dim3 draw_shape(Fields& fields, std::string_view name, int max_product, const std::array<uint64_t, 3>& max_sides) {
  require(max_product > 0, name, "has an empty range");
  const auto fresh = fuzz::random_shape(fields.dice(), max_product, max_sides);
  std::array<uint32_t, 3> sides{};
  uint64_t room = max_product;
  if (fields.begin_list(name).value_or(3) != 3 && fields.mode() == Mode::exact) fields.refuse("", "expected 3 sides");
  for (size_t axis = 0; axis < 3; ++axis) {
    const auto most = static_cast<uint32_t>(std::clamp<uint64_t>(room, 1, max_sides.at(axis)));
    fields.begin_item(axis);
    sides.at(axis) = static_cast<uint32_t>(draw_number(fields, "", detail::elements<uint32_t>(1, most),
                                                       [&] { return std::min<uint64_t>(fresh.at(axis), most); }));
    fields.end_scope();
    room /= std::max(1U, sides.at(axis));
  }
  fields.end_scope();
  return {sides[0], sides[1], sides[2]};
}

fuzz::Recipe random_recipe(fuzz::Dice& dice, const Elements& elements) {
  const uint64_t awkward = elements.kind == Elements::Kind::awkward ? 100 : 0;
  const size_t pattern = dice.weighted({1, 3, 6, 4, 30, 10, 10, 6, 10, 6, 4, 5, 5, awkward});
  return {static_cast<Pattern>(pattern), static_cast<uint32_t>(dice.up_to(UINT32_MAX)), elements};
}

fuzz::Recipe read_recipe(Fields& fields, std::string_view name, const Json& given, const Elements& elements) {
  const auto part = [&](const char* key) {
    if (!given.contains(key)) fields.refuse(name, text("expected a list of elements, or a recipe with \"", key, '"'));
    return given.at(key);
  };
  const auto number = [&](const char* key, const Elements& range) {
    return fields.number(text(name, '.', key), part(key), range);
  };
  if (part("recipe") != fuzz::kRecipeVersion)
    fields.refuse(text(name, ".recipe"), text("this simtcheck knows only version ", fuzz::kRecipeVersion));
  const Json pattern = part("pattern");
  const auto* found = std::ranges::find(fuzz::kPatternNames, pattern.is_string() ? pattern.get<std::string>() : "");
  if (found == fuzz::kPatternNames.end())
    fields.refuse(text(name, ".pattern"), "expected one of " + Json(fuzz::kPatternNames).dump());

  fuzz::Recipe recipe{static_cast<Pattern>(found - fuzz::kPatternNames.begin()), 0, elements};
  if (recipe.pattern > Pattern::ramp)
    recipe.seed = static_cast<uint32_t>(number("seed", detail::elements<uint32_t>(0, UINT32_MAX)));
  if (fields.mode() == Mode::exact) {
    recipe.elements.min = number("min", elements);
    recipe.elements.max = number("max", elements);
    if (!(recipe.elements.min <= recipe.elements.max)) fields.refuse(text(name, ".min"), "expected at most max");
  }
  return recipe;
}

Json recipe_json(const fuzz::Recipe& recipe) {
  Json json{{"recipe", fuzz::kRecipeVersion}, {"pattern", fuzz::kPatternNames.at(static_cast<size_t>(recipe.pattern))}};
  if (recipe.pattern > Pattern::ramp) json["seed"] = recipe.seed;
  json["min"] = fuzz::number_json(recipe.elements, recipe.elements.min);
  json["max"] = fuzz::number_json(recipe.elements, recipe.elements.max);
  return json;
}

Json elements_json(const Elements& elements, const void* values, size_t count) {
  Json json = Json::array();
  for (size_t i = 0; i < count; ++i) json.push_back(fuzz::number_json(elements, fuzz::load(elements, values, i)));
  return json;
}

}  // namespace

Wide Case::draw_integer(std::string_view name, const Elements& range, const std::vector<Wide>& favourites) {
  return static_cast<Wide>(draw_number(state_.fields, name, range, [&] {
    return fuzz::random_integer(state_.fields.dice(), static_cast<Wide>(range.min), static_cast<Wide>(range.max),
                                favourites);
  }));
}

size_t Case::size(std::string_view name, size_t min, size_t max, const std::vector<size_t>& tiles) {
  const auto size = static_cast<size_t>(draw_number(state_.fields, name, detail::elements(min, max), [&] {
    return fuzz::random_size(state_.fields.dice(), min, max, tiles);
  }));
  constexpr size_t kMaxCounted = 32;  // A long list of sizes would cost more to report than to run.
  if (state_.sizes.size() < kMaxCounted) state_.sizes.emplace_back(state_.fields.label(name), size);
  return size;
}

size_t Case::limit(size_t simulator, size_t gpu) const { return state_.simulator ? simulator : gpu; }

int Case::multiple(std::string_view name, int step, int min, int max) {
  require(step > 0, name, "needs a positive step");
  const int first = static_cast<int>(std::ceil(static_cast<double>(min) / step));
  const int last = static_cast<int>(std::floor(static_cast<double>(max) / step));
  return static_cast<int>(draw_number(
      state_.fields, name, detail::elements(first * step, last * step),
      [&] {
        return step * (state_.fields.enumerates() ? first + Wide{state_.fields.next_digit(last - first + 1)}
                                                  : fuzz::random_integer(state_.fields.dice(), first, last, {}));
      },
      [&](long double value) { return std::trunc(value / step) * step; }));
}

bool Case::flag(std::string_view name, int percent) {
  Fields& fields = state_.fields;
  const Json* given = fields.given(name);
  if (given && !given->is_boolean() && fields.mode() == Mode::exact) fields.refuse(name, "expected true or false");
  const bool value = given                 ? *given == true
                     : fields.enumerates() ? fields.next_digit(2) != 0
                                           : fields.improvises() && fields.dice().percent(std::max(0, percent));
  fields.set(name, value);
  return value;
}

Wide Case::draw_one_of(std::string_view name, const Elements& type, const std::vector<Wide>& values) {
  require(!values.empty(), name, "has no values");
  Elements range = type;
  range.min = static_cast<long double>(*std::min_element(values.begin(), values.end()));
  range.max = static_cast<long double>(*std::max_element(values.begin(), values.end()));
  // The nearest value that is no further from zero, if there is one.
  const auto snap = [&](long double wanted) {
    const auto rank = [&](Wide candidate) {
      const auto value = static_cast<long double>(candidate);
      return std::pair(std::abs(value) > std::abs(wanted), std::abs(value - wanted));
    };
    return static_cast<long double>(
        *std::min_element(values.begin(), values.end(), [&](Wide a, Wide b) { return rank(a) < rank(b); }));
  };
  return static_cast<Wide>(draw_number(
      state_.fields, name, range,
      [&] {
        return state_.fields.enumerates() ? values[state_.fields.next_digit(values.size())]
                                          : state_.fields.dice().element_of(values);
      },
      snap));
}

size_t Case::draw_word(std::string_view name, const std::vector<std::string_view>& words) {
  require(!words.empty(), name, "has no values");
  Fields& fields = state_.fields;
  size_t index = 0;
  if (const Json* given = fields.given(name)) {
    index = std::ranges::find(words, given->is_string() ? given->get<std::string>() : "") - words.begin();
    if (index == words.size() && fields.mode() == Mode::exact)
      fields.refuse(name, "expected one of " + Json(words).dump());
    index %= words.size();
  } else if (fields.improvises()) {
    index = fields.enumerates() ? fields.next_digit(words.size()) : fields.dice().up_to(words.size() - 1);
  }
  fields.set(name, words[index]);
  return index;
}

std::string Case::choice(std::string_view name, const std::vector<std::string_view>& words) {
  return std::string(words[draw_word(name, words)]);
}

size_t Case::each(std::string_view name, size_t count) {
  require(count > 0, name, "has no values");
  return static_cast<size_t>(
      draw_number(state_.fields, name, detail::elements<size_t>(0, count - 1), [&] { return state_.index % count; }));
}

double Case::draw_real(std::string_view name, const Elements& elements) {
  return static_cast<double>(draw_number(state_.fields, name, elements, [&] {
    union {
      float narrow;
      double wide;
    } value{};
    fuzz::fill(random_recipe(state_.fields.dice(), elements), &value, 1);
    return fuzz::load(elements, &value, 0);
  }));
}

int Case::ragged_block_size(std::string_view name, int max_threads) {
  return static_cast<int>(draw_number(state_.fields, name, detail::elements(1, max_threads),
                                      [&] { return fuzz::random_size(state_.fields.dice(), 1, max_threads, {}); }));
}

dim3 Case::block_shape(std::string_view name, int max_threads) {
  return draw_shape(state_.fields, name, max_threads, {1024, 1024, 64});
}

dim3 Case::grid_shape(std::string_view name, int max_blocks) {
  return draw_shape(state_.fields, name, max_blocks, {INT32_MAX, 65535, 65535});
}

void Case::draw_data(std::string_view name, const Elements& elements, void* values, size_t count) {
  require(elements.min <= elements.max, name, "has an empty range");
  Fields& fields = state_.fields;
  const Json* given = fields.given(name);
  if (given && given->is_array()) {
    if (given->size() != count) fields.note(name, text("has ", given->size(), " elements, and ", count, " are used"));
    for (size_t i = 0; i < count; ++i) {
      fuzz::store(elements, values, i,
                  i < given->size() ? fields.number(text(name, '[', i, ']'), (*given)[i], elements)
                                    : fuzz::nearest(elements, 0));
    }
    fields.set(name, elements_json(elements, values, count));
    return;
  }

  if (fields.enumerates()) {
    for (size_t i = 0; i < count; ++i) fuzz::store(elements, values, i, enumerate(fields, name, elements));
    fields.set(name, elements_json(elements, values, count));
    return;
  }

  fuzz::Recipe recipe{.elements = elements};
  if (given && (fields.mode() == Mode::exact || given->contains("recipe"))) {
    recipe = read_recipe(fields, name, *given, elements);
  } else if (fields.improvises()) {
    recipe = random_recipe(fields.dice(), elements);
  }
  fuzz::fill(recipe, values, count);
  const size_t readable = recipe.pattern > Pattern::ramp ? 80 : 8;
  const bool spell_out = fields.mode() == Mode::spell_out && count <= readable;
  fields.set(name, spell_out ? elements_json(elements, values, count) : recipe_json(recipe));
}

size_t Case::begin_list(std::string_view name, size_t min_items, size_t max_items) {
  require(min_items <= max_items, name, "has an empty range");
  Fields& fields = state_.fields;
  const std::optional<size_t> given = fields.begin_list(name);
  if (fields.enumerates()) return min_items + fields.next_digit(1.0L + (max_items - min_items));
  if (fields.improvises() && (!given || fields.dice().percent(25)))
    return fuzz::random_length(fields.dice(), min_items, max_items);
  // A property may index up to the shortest length, so even an exact case is never shorter.
  const size_t count = std::max(given.value_or(0), min_items);
  if (count <= max_items) return count;
  if (fields.mode() == Mode::exact && min_items != max_items) return count;
  fields.note("", text("has ", count, " items, and ", max_items, " are used"));
  return max_items;
}

void Case::begin_item(size_t index) { state_.fields.begin_item(index); }
void Case::end_scope() { state_.fields.end_scope(); }

void Case::assume(bool condition) {
  if (condition) return;
  state_.dropped = true;
  throw detail::CaseOver();
}

void Case::classify(std::string_view label, bool condition) {
  const auto found = std::ranges::find_if(state_.classes, [&](const auto& entry) { return entry.first == label; });
  if (found == state_.classes.end()) {
    state_.classes.emplace_back(label, condition);
  } else {
    found->second |= condition;
  }
}

void Case::attach(std::string_view file_name, std::string content) {
  state_.attachments.emplace_back(file_name, std::move(content));
}

bool Case::use_device(const Device& device) {
  if (state_.simulator) state_.simulator->use_device(device);
  return state_.simulator != nullptr;
}

void Case::start_profile() {
  if (state_.simulator) state_.simulator->start_profile();
}

std::optional<Profile> Case::profile() {
  if (state_.simulator) return state_.simulator->profile();
  classify("counts unchecked on a GPU");
  return std::nullopt;
}

}  // namespace simtcheck
