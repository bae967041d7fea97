// Checks all JSON as it is read. Each error is a std::invalid_argument that names its field.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <stdexcept>

namespace simtcheck::sim {

constexpr int kMaxJsonDepth = 64;

// A value in a document. `Json` is nlohmann's plain type, or the slower one that keeps fields in order.
template <class Json>
class JsonField {
 public:
  // The whole document. Paths in errors start with `name`.
  JsonField(const Json& root, std::string_view name) : value_(&root), root_(&root), root_name_(name) {}

  [[noreturn]] void fail(std::string_view why) const { fail_at("", why); }

  const Json& json() const { return *value_; }
  const Json& object() const { return expect(value_->is_object(), "an object"); }
  std::string text() const { return expect(value_->is_string(), "a string"); }
  bool flag() const { return expect(value_->is_boolean(), "true or false"); }

  uint64_t number(uint64_t most = UINT64_MAX) const {
    if (value_->is_number_unsigned() && value_->template get<uint64_t>() <= most) return *value_;
    fail(fmt::format("expected a whole number from 0 to {}", most));
  }

  std::vector<JsonField> items() const {
    std::vector<JsonField> items;
    for (const Json& item : expect(value_->is_array(), "a list")) items.push_back(part(item));
    return items;
  }

  // A field that is null counts as present here, and as missing for `has` and `[]`.
  std::optional<JsonField> find(const std::string& name) const {
    const auto found = object().find(name);
    return found == value_->end() ? std::nullopt : std::optional(part(*found));
  }

  bool has(const std::string& name) const { return object().contains(name) && !value_->at(name).is_null(); }

  JsonField operator[](const std::string& name) const {
    if (!has(name)) fail_at('.' + name, "missing");
    return part(value_->at(name));
  }

  std::vector<std::string> names() const {
    std::vector<std::string> names;
    for (const auto& field : object().items()) names.push_back(field.key());
    return names;
  }

  void require_known(std::span<const char* const> known) const {
    for (const std::string& name : names()) {
      if (!has(name) || std::ranges::find(known, name) != known.end()) continue;
      fail_at('.' + name, fmt::format("unknown field, misspelt or from a newer simtcheck; expected one of {}",
                                      fmt::join(known, ", ")));
    }
  }

 private:
  JsonField part(const Json& value) const {
    JsonField field = *this;
    field.value_ = &value;
    return field;
  }

  const Json& expect(bool condition, std::string_view what) const {
    if (!condition) fail(fmt::format("expected {}", what));
    return *value_;
  }

  [[noreturn]] void fail_at(std::string_view below, std::string_view why) const {
    std::string path = fmt::format("{}{}{}", root_name_, path_from(*root_, kMaxJsonDepth).value_or(""), below);
    if (path.starts_with('.')) path.erase(0, 1);
    throw std::invalid_argument(fmt::format("{}{}{}", path, path.empty() ? "" : ": ", why));
  }

  // Only an error searches for its path, so that reading costs none.
  std::optional<std::string> path_from(const Json& above, int levels) const {
    if (&above == value_) return "";
    if (!above.is_structured() || levels == 0) return std::nullopt;
    for (const auto& item : above.items()) {
      if (const auto rest = path_from(item.value(), levels - 1))
        return (above.is_array() ? '[' + item.key() + ']' : '.' + item.key()) + *rest;
    }
    return std::nullopt;
  }

  const Json* value_;
  const Json* root_;
  std::string_view root_name_;
};

// Parses `text`, which may have comments, and gives its root to `read`.
template <class Json>
void read_json(std::string_view text, std::string_view root_name, const auto& read) {
  Json json;
  try {
    json = Json::parse(text, nullptr, true, true);
  } catch (const typename Json::exception& error) {
    const std::string_view what = error.what();
    JsonField(json, root_name).fail(fmt::format("not valid JSON:{}", what.substr(what.find(']') + 1)));
  }
  read(JsonField(json, root_name));
}

// File names and source lines need not be UTF-8.
template <class Json>
std::string json_dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace simtcheck::sim
