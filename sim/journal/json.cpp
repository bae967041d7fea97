#include "sim/journal/json.h"

#include <fmt/format.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "sim/base/names.h"
#include "sim/journal/json_fields.h"

namespace simtcheck::sim {
namespace {

using Json = nlohmann::json;

template <class T>
concept Scalar = std::is_integral_v<T> || std::is_same_v<T, std::string>;
template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <class T>
concept List = std::is_same_v<T, std::vector<typename T::value_type>>;

template <class T>
void write(Json& out, const T& value) {
  if constexpr (Scalar<T>) {
    out = value;
  } else if constexpr (Spelled<T>) {
    out = std::string(name_of(value));
  } else if constexpr (Optional<T>) {
    if (value) write(out, *value);
  } else if constexpr (List<T>) {
    out = Json::array();
    for (const auto& item : value) write(out.emplace_back(), item);
  } else {
    fields(const_cast<T&>(value), [&](const char* name, const auto& field) { write(out[name], field); });
  }
}

// Where a value is in the document. It becomes text only for an error.
struct Path {
  const Path* parent = nullptr;
  std::string_view name;  // Empty for an item of a list.
  size_t index = 0;

  std::string text() const {
    if (!parent) return std::string(name);
    const std::string above = parent->text();
    if (name.empty()) return fmt::format("{}[{}]", above, index);
    return fmt::format("{}{}{}", above, above.empty() ? "" : ".", name);
  }
  [[noreturn]] void fail(std::string_view why) const {
    const std::string where = text();
    throw std::invalid_argument(fmt::format("{}{}{}", where, where.empty() ? "" : ": ", why));
  }
};

uint64_t read_number(const Json& in, uint64_t most, const Path& path) {
  if (!in.is_number_unsigned() || in.get<uint64_t>() > most)
    path.fail(fmt::format("expected a whole number from 0 to {}", most));
  return in.get<uint64_t>();
}

template <class T>
void read(const Json& in, T& value, const Path& path);

template <class T>
void read_object(const Json& in, T& value, const Path& path) {
  if (!in.is_object()) path.fail("expected an object");
  size_t known = 0;
  fields(value, [&](const char* name, auto& field) {
    const auto found = in.find(name);
    if (found == in.end()) return;
    read(*found, field, {&path, name});
    ++known;
  });
  if (known == in.size()) return;
  Json unknown = in;
  fields(value, [&](const char* name, auto&) { unknown.erase(name); });
  Path{&path, unknown.begin().key()}.fail("unknown field; it is misspelt, or from a newer simtcheck");
}

template <class T>
void read(const Json& in, T& value, const Path& path) {
  if constexpr (std::is_same_v<T, bool>) {
    if (!in.is_boolean()) path.fail("expected true or false");
    value = in.get<bool>();
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(read_number(in, std::numeric_limits<T>::max(), path));
  } else if constexpr (Scalar<T>) {
    if (!in.is_string()) path.fail("expected a string");
    value = in.get_ref<const std::string&>();
  } else if constexpr (Spelled<T>) {
    const auto found = in.is_string() ? named<T>(in.get_ref<const std::string&>()) : std::nullopt;
    if (!found) path.fail(fmt::format("expected one of {}", fmt::join(spellings(value), ", ")));
    value = *found;
  } else if constexpr (Optional<T>) {
    if (!in.is_null()) read(in, value.emplace(), path);
  } else if constexpr (List<T>) {
    if (!in.is_array()) path.fail("expected a list");
    value.resize(in.size());
    for (size_t i = 0; i < value.size(); ++i) read(in[i], value[i], {&path, {}, i});
  } else {
    read_object(in, value, path);
    if constexpr (std::is_same_v<T, DeviceShape>) {
      if (value.multiprocessors == 0 || value.multiprocessors > kMaxMultiprocessors)
        Path{&path, "multiprocessors"}.fail(fmt::format("expected a number from 1 to {}", kMaxMultiprocessors));
    }
  }
}

}  // namespace

template <class T>
std::string to_json_text(const T& value) {
  Json out;
  write(out, value);
  return out.dump(-1, ' ', false, Json::error_handler_t::replace);  // File names need not be UTF-8.
}

template <class T>
T from_json_text(std::string_view text, std::string_view root) {
  const Path path{nullptr, root};
  T value;
  try {
    read(Json::parse(text), value, path);
  } catch (const Json::exception& error) {
    path.fail(error.what());
  }
  return value;
}

template std::string to_json_text(const Options&);
template std::string to_json_text(const Schedule&);
template std::string to_json_text(const SavedSchedule&);
template std::string to_json_text(const DeviceShape&);
template std::string to_json_text(const Outcome&);
template std::string to_json_text(const Finding&);
template Options from_json_text(std::string_view, std::string_view);
template Schedule from_json_text(std::string_view, std::string_view);
template SavedSchedule from_json_text(std::string_view, std::string_view);
template DeviceShape from_json_text(std::string_view, std::string_view);
template Outcome from_json_text(std::string_view, std::string_view);
template Finding from_json_text(std::string_view, std::string_view);

}  // namespace simtcheck::sim
