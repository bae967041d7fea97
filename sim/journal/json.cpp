#include "sim/journal/json.h"

#include <limits>

#include "sim/base/names.h"
#include "sim/journal/json_fields.h"
#include "sim/journal/json_reader.h"

namespace simtcheck::sim {
namespace {

using Json = nlohmann::json;
using Field = JsonField<Json>;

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

template <class T>
void read(const Field& in, T& value);

template <class T>
void read_object(const Field& in, T& value) {
  size_t known = 0;
  fields(value, [&](const char* name, auto& field) {
    const std::optional<Field> found = in.find(name);
    if (!found) return;
    read(*found, field);
    ++known;
  });
  if (known == in.object().size()) return;
  std::vector<const char*> names;
  fields(value, [&](const char* name, auto&) { names.push_back(name); });
  in.require_known(names);
}

template <class T>
void read(const Field& in, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    value = in.flag();
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(in.number(std::numeric_limits<T>::max()));
  } else if constexpr (Scalar<T>) {
    value = in.text();
  } else if constexpr (Spelled<T>) {
    const auto found = in.json().is_string() ? named<T>(in.text()) : std::nullopt;
    if (!found) in.fail(fmt::format("expected one of {}", fmt::join(spellings(value), ", ")));
    value = *found;
  } else if constexpr (Optional<T>) {
    if (!in.json().is_null()) read(in, value.emplace());
  } else if constexpr (List<T>) {
    const std::vector<Field> items = in.items();
    value.resize(items.size());
    for (size_t i = 0; i < items.size(); ++i) read(items[i], value[i]);
  } else {
    read_object(in, value);
    if constexpr (std::is_same_v<T, DeviceShape>) {
      if (value.multiprocessors == 0 || value.multiprocessors > kMaxMultiprocessors)
        in["multiprocessors"].fail(fmt::format("expected a number from 1 to {}", kMaxMultiprocessors));
      if (value.devices == 0 || value.devices > kMaxDevices)
        in["devices"].fail(fmt::format("expected a number from 1 to {}", kMaxDevices));
    } else if constexpr (std::is_same_v<T, Options>) {
      if (!is_followed(value.schedule.version))
        in["schedule_version"].fail(fmt::format("expected a number from 1 to {}", kScheduleVersion));
    }
  }
}

}  // namespace

template <class T>
std::string to_json_text(const T& value) {
  Json out;
  write(out, value);
  return json_dump(out);
}

template <class T>
T from_json_text(std::string_view text, std::string_view root) {
  T value;
  read_json<Json>(text, root, [&](const Field& in) { read(in, value); });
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
