// The named fields of the case being run: those it was given, and those it has drawn so far.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/suite/protocol.h"
#include "fuzz/suite/rapidcheck_adapter.h"
#include "simtcheck/detail/draw.h"

namespace simtcheck::fuzz {

using Json = nlohmann::ordered_json;

// A given field that the property cannot use. Not a std::exception, so that the code under test lets it pass.
struct BadField {
  std::string message;
};

class Fields {
 public:
  // `announce` hears each finished field, or note, so that they survive a crash.
  using Announce = std::function<void(const Json& announcement)>;
  Fields(Mode mode, uint64_t seed, uint64_t index, Json given, Announce announce);

  Mode mode() const { return mode_; }
  Dice& dice() { return dice_; }
  // Whether a field that was not given is drawn at random, or takes its simplest value.
  bool improvises() const { return makes_values_up(mode_); }
  bool enumerates() const { return mode_ == Mode::enumerate; }
  // Takes the index's next digit, which is below `count`.
  uint64_t next_digit(long double count);
  uint64_t indices() const { return indices_; }
  bool has_digits_left() const { return index_ != 0; }

  // The value given for a field, or null if the draw must make one.
  const Json* given(std::string_view name);
  void set(std::string_view name, Json value);

  // Reads a given number. It is moved into range, except that an exact case only notes that it is outside.
  long double number(std::string_view name, const Json& value, const detail::Elements& range);

  // Lists and their items nest. Returns how many items the list was given, if it was given.
  std::optional<size_t> begin_list(std::string_view name);
  void begin_item(size_t index);
  void end_scope();

  // "n", or "extents" for a value in that list: the name under which a draw is counted.
  std::string label(std::string_view name) const;
  void note(std::string_view name, const std::string& text);
  [[noreturn]] void refuse(std::string_view name, const std::string& why) const;

  // What was drawn, also if the property stopped halfway through a list.
  const Json& finish();
  // Throws if given fields went unused while others were missing, as a misspelt name would cause.
  void check_names();
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Scope {
    std::string name;  // Of a list.
    const Json* given;
    Json drawn;
  };

  const Json* find(std::string_view name);
  std::string path(std::string_view name) const;
  void note_unused(const Scope& scope);

  Mode mode_;
  Dice dice_;
  uint64_t index_;
  uint64_t indices_ = 1;
  Json given_;
  Announce announce_;
  std::vector<Scope> scopes_;
  std::vector<std::string> notes_;
  std::string missing_;
  std::string unused_;
};

std::string json_text(const Json& json);

// JSON has no infinity or NaN, so those are the strings "inf", "-inf" and "nan".
Json number_json(const detail::Elements& type, long double value);

}  // namespace simtcheck::fuzz
