#include "fuzz/suite/fields.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "fuzz/suite/recipe.h"
#include "simtcheck/detail/failure.h"

namespace simtcheck::fuzz {
namespace {

using detail::Elements;
using detail::text;

constexpr size_t kMaxNotes = 8;

std::optional<long double> read_number(const Json& value) {
  constexpr long double kInfinity = std::numeric_limits<long double>::infinity();
  if (value.is_number_unsigned()) return value.get<uint64_t>();
  if (value.is_number_integer()) return value.get<int64_t>();
  if (value.is_number_float()) return value.get<double>();
  if (value == "nan") return std::numeric_limits<long double>::quiet_NaN();
  if (value == "inf") return kInfinity;
  if (value == "-inf") return -kInfinity;
  return std::nullopt;
}

Elements whole_type(Elements type) {
  const long double values = std::ldexp(1.0L, static_cast<int>(8 * type.bytes));
  type.min = type.is_signed ? -values / 2 : 0;
  type.max = type.min + (values - 1);
  return type;
}

// The name as a case file holds it, which is in UTF-8.
std::string key_of(std::string_view name) {
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
  return is_ascii ? std::string(name) : Json::parse(json_text(name)).get<std::string>();
}

std::string range_text(const Elements& range) {
  return text(number_json(range, range.min).dump(), " to ", number_json(range, range.max).dump());
}

}  // namespace

std::string json_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json number_json(const Elements& type, long double value) {
  if (type.kind == Elements::Kind::integer)
    return value < 0 ? Json(static_cast<int64_t>(value)) : Json(static_cast<uint64_t>(value));
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value < 0 ? "-inf" : "inf";
  return static_cast<double>(value);
}

Fields::Fields(Mode mode, uint64_t seed, uint64_t index, Json given, Announce announce)
    : mode_(mode), dice_(seed), index_(index), given_(std::move(given)), announce_(std::move(announce)) {
  scopes_.push_back({"", given_.is_null() ? nullptr : &given_, Json::object()});
}

uint64_t Fields::next_digit(long double count) {
  constexpr long double kMost = UINT64_MAX;
  const auto base = static_cast<uint64_t>(std::min(count, kMost));
  indices_ = static_cast<uint64_t>(std::min(count * indices_, kMost));
  return std::exchange(index_, index_ / base) % base;
}

const Json* Fields::find(std::string_view name) {
  const Json* value = scopes_.back().given;
  if (value && !name.empty()) {
    if (!value->is_object() && mode_ == Mode::exact) refuse("", "expected an object");
    const auto found = value->find(key_of(name));
    value = found == value->end() ? nullptr : &*found;
  }
  if (value && !value->is_null()) return value;
  if (mode_ == Mode::exact) {
    note(name, "not in the case, so it takes its simplest value");
    if (missing_.empty()) missing_ = path(name);
  }
  return nullptr;
}

const Json* Fields::given(std::string_view name) {
  constexpr uint64_t kRedrawPercent = 25;
  return mode_ == Mode::vary && dice_.percent(kRedrawPercent) ? nullptr : find(name);
}

void Fields::set(std::string_view name, Json value) {
  Json& drawn = scopes_.back().drawn;
  if (name.empty() ? !drawn.is_null() : !drawn.is_null() && (!drawn.is_object() || drawn.contains(key_of(name))))
    throw std::logic_error(text("the property draws ", path(name), " twice; each field needs a name of its own"));
  if (announce_ && scopes_.size() == 1) announce_({{"field", json_text(name) + ":" + json_text(value)}});
  (name.empty() ? drawn : drawn[key_of(name)]) = std::move(value);
}

long double Fields::number(std::string_view name, const Json& value, const Elements& range) {
  const std::optional<long double> number = read_number(value);
  if (mode_ != Mode::exact) return nearest(range, number.value_or(0));
  if (range.kind == Elements::Kind::integer && (!number || nearest(whole_type(range), *number) != *number))
    refuse(name, "expected a whole number from " + range_text(range));
  if (!number) refuse(name, R"(expected a number, "inf", "-inf" or "nan")");
  if (range.kind != Elements::Kind::awkward && nearest(range, *number) != *number)
    note(name, text(value.dump(), " is outside what the property draws here, ", range_text(range)));
  return *number;
}

std::optional<size_t> Fields::begin_list(std::string_view name) {
  const Json* items = find(name);
  if (items && !items->is_array()) {
    if (mode_ == Mode::exact) refuse(name, "expected a list");
    items = nullptr;
  }
  scopes_.push_back({std::string(name), items, Json::array()});
  return items ? std::optional(items->size()) : std::nullopt;
}

void Fields::begin_item(size_t index) {
  const Json* items = scopes_.back().given;
  scopes_.push_back({"", items && index < items->size() ? &(*items)[index] : nullptr, nullptr});
}

void Fields::end_scope() {
  note_unused(scopes_.back());
  Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  // Lists and items take turns on the stack, above the case itself.
  if (scopes_.size() % 2 == 0) {
    scopes_.back().drawn.push_back(std::move(scope.drawn));
  } else {
    set(scope.name, std::move(scope.drawn));
  }
}

std::string Fields::path(std::string_view name) const {
  std::string path = "input";
  for (size_t i = 1; i < scopes_.size(); i += 2) {
    if (!scopes_[i].name.empty()) path += "." + scopes_[i].name;
    if (i + 1 < scopes_.size()) path += text('[', scopes_[i].drawn.size(), ']');
  }
  return name.empty() ? path : text(path, '.', name);
}

std::string Fields::label(std::string_view name) const {
  if (scopes_.size() == 1) return std::string(name);
  return name.empty() ? scopes_[1].name : scopes_[1].name + "." + std::string(name);
}

void Fields::note(std::string_view name, const std::string& text) {
  if (mode_ != Mode::exact || notes_.size() == kMaxNotes) return;
  notes_.push_back(path(name) + ": " + text);
  if (announce_) announce_({{"note", notes_.back()}});
}

void Fields::refuse(std::string_view name, const std::string& why) const { throw BadField{path(name) + ": " + why}; }

void Fields::note_unused(const Scope& scope) {
  if (mode_ != Mode::exact || !scope.given || !scope.given->is_object()) return;
  for (const auto& field : scope.given->items()) {
    if (scope.drawn.contains(field.key())) continue;
    note(field.key(), "the property did not draw this field");
    if (unused_.empty()) unused_ = path(field.key());
  }
}

const Json& Fields::finish() {
  while (scopes_.size() > 1) end_scope();
  return scopes_.front().drawn;
}

void Fields::check_names() {
  note_unused(scopes_.front());
  if (!missing_.empty() && !unused_.empty())
    throw BadField{text(missing_, ": the property draws this field, but the case has ", unused_, " instead")};
}

}  // namespace simtcheck::fuzz
