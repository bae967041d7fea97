#include "fuzz/campaign/shrink_input.h"

#include <bit>
#include <set>

#include "fuzz/suite/rapidcheck_adapter.h"
#include "fuzz/suite/recipe.h"
#include "runner/json_file.h"

namespace simtcheck::fuzz {
namespace {

using runner::Json;
using Pointer = Json::json_pointer;

bool is_recipe(const Json& json) { return json.is_object() && json.contains("recipe") && json.contains("pattern"); }

// Kernels fail at edges more than above a threshold, so bisection alone would stop at any odd number.
std::vector<Json> simpler_counts(uint64_t value) {
  std::vector<Json> values;
  for (const uint64_t small : {0, 1, 2, 3}) {
    if (small < value) values.emplace_back(small);
  }
  for (uint64_t power = 4; power != 0 && power < value; power *= 2) {
    values.emplace_back(power);
    if (power + 1 < value) values.emplace_back(power + 1);
  }
  for (const uint64_t nearer : shrinks_of(value)) values.emplace_back(nearer);
  return values;
}

std::vector<Json> simpler_recipes(const Json& recipe) {
  std::vector<Json> recipes;
  for (const Pattern pattern : {Pattern::zeros, Pattern::ones, Pattern::ramp}) {
    const std::string name(kPatternNames.at(static_cast<size_t>(pattern)));
    if (recipe.at("pattern") == name) break;
    recipes.push_back({{"recipe", kRecipeVersion}, {"pattern", name}});
  }
  return recipes;
}

// Null asks the draw for its simplest value.
std::vector<Json> simpler(const Json& value) {
  if (is_recipe(value)) return simpler_recipes(value);
  if (value.is_number_unsigned()) return simpler_counts(value.get<uint64_t>());
  std::vector<Json> values;
  if (value.is_number_integer()) {
    values = {0, 1, -1};
    for (const int64_t nearer : shrinks_of(value.get<int64_t>())) values.emplace_back(nearer);
  } else if (value.is_number_float() && value != 0) {
    values = {0.0, 1.0};
    if (value != 1) {
      for (const double nearer : shrinks_of(value.get<double>())) values.emplace_back(nearer);
    }
  } else if (value.is_string() || value == true) {
    values.emplace_back();
  }
  return values;
}

class Shrinker {
 public:
  Shrinker(const std::string& input, const TryInput& try_input, const runner::Budget& budget)
      : best_(Json::parse(input)), try_input_(try_input), budget_(budget), held_{sim::json_dump(best_)} {}

  std::string run() {
    for (size_t before = 0; before != held_.size() && !budget_.spent();) {
      before = held_.size();
      shrink(Pointer());
      if (before == held_.size()) halve_pairs();
    }
    return sim::json_dump(best_);
  }

 private:
  // A proposal may be moved back to an input that was held before, which is no progress.
  bool attempt(const Json& proposal) {
    const std::string text = sim::json_dump(proposal);
    if (budget_.spent() || held_.contains(text) || !tried_.insert(std::hash<std::string>()(text)).second) return false;
    const std::optional<std::string> drawn = try_input_(text);
    if (!drawn || !held_.insert(*drawn).second) return false;
    best_ = Json::parse(*drawn);
    return true;
  }

  bool attempt(const Pointer& at, const Json& value) {
    Json proposal = best_;
    proposal[at] = value;
    return attempt(proposal);
  }

  // Any success may change which fields there are.
  bool has(const Pointer& at) const { return !budget_.spent() && best_.contains(at); }
  size_t length(const Pointer& at) const { return has(at) && best_.at(at).is_array() ? best_.at(at).size() : 0; }

  void shrink(const Pointer& at) {
    if (!has(at)) return;
    const Json value = best_.at(at);
    if (value.is_array()) {
      shrink_list(at);
    } else if (value.is_object() && !is_recipe(value)) {
      for (const auto& field : value.items()) shrink(at / field.key());
    } else {
      const auto succeeds = [&](const Json& proposal) { return attempt(at, proposal); };
      while (has(at) && std::ranges::any_of(simpler(best_.at(at)), succeeds)) continue;
    }
  }

  // A list of fixed length refills at its end, so dropping items moves the ones that matter to the front. Where
  // their place matters, they are reset instead.
  void shrink_list(const Pointer& at) {
    for (size_t size = std::bit_ceil(length(at)); size > 0; size /= 2) {
      for (size_t begin = 0; begin < length(at);) {
        Json dropped = best_.at(at);
        Json reset = dropped;
        const size_t end = std::min(begin + size, dropped.size());
        const bool all_zero =
            std::all_of(reset.begin() + begin, reset.begin() + end, [](const Json& v) { return v == 0; });
        dropped.erase(dropped.begin() + begin, dropped.begin() + end);
        std::fill(reset.begin() + begin, reset.begin() + end, Json());
        if (attempt(at, dropped)) continue;
        if (!all_zero) attempt(at, reset);
        begin += size;
      }
    }
    for (size_t i = 0; i < length(at); ++i) shrink(at / i);
  }

  // For fields that fail only in proportion, like a size and the tile that it just overfills.
  void halve_pairs() {
    constexpr size_t kMostFields = 12;
    std::vector<Pointer> counts;
    const Json flat = best_.flatten();
    for (const auto& field : flat.items()) {
      const Pointer at(field.key());
      if (field.value().is_number_unsigned() && field.value() > 1 && !is_recipe(best_.at(at.parent_pointer())))
        counts.push_back(at);
    }
    counts.resize(std::min(counts.size(), kMostFields));
    for (size_t a = 0; a < counts.size(); ++a) {
      for (size_t b = a + 1; b < counts.size(); ++b) {
        Json proposal = best_;
        for (const Pointer& at : {counts[a], counts[b]}) proposal[at] = (proposal[at].get<uint64_t>() - 1) / 2 + 1;
        if (attempt(proposal)) return;
      }
    }
  }

  Json best_;
  const TryInput& try_input_;
  const runner::Budget& budget_;
  std::set<std::string> held_;
  std::set<size_t> tried_;
};

}  // namespace

std::string shrink_input(const std::string& input, const TryInput& try_input, const runner::Budget& budget) {
  return Shrinker(input, try_input, budget).run();
}

}  // namespace simtcheck::fuzz
