#include "sim/ptx/scanner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "sim/base/refused.h"
#include "sim/ptx/limits.h"

namespace simtcheck::sim::ptx {
namespace {

constexpr size_t kLongestQuote = 160;

bool is_printable(char c) { return c >= ' ' && c <= '~'; }

// Damaged text may hold any byte, and messages end up in terminals and JSON.
std::string printable(std::string_view text) {
  std::string shown(text.substr(0, kLongestQuote));
  for (char& c : shown) {
    if (!is_printable(c)) c = c == '\t' ? ' ' : '?';
  }
  return shown.erase(0, shown.find_first_not_of(' '));
}

std::string describe_token(const char* at) {
  if (*at == '\0') return "the end of the text; is it cut short?";
  if (!is_printable(*at)) return fmt::format("the byte 0x{:02x}", static_cast<unsigned char>(*at));
  const char* end = at + 1;
  while (is_name_char(*end)) ++end;
  return fmt::format("'{}'", printable({at, end}));
}

}  // namespace

Scanner::Nested::Nested(Scanner& scanner) : scanner_(scanner) {
  if (++scanner_.depth_ > kMaxNesting) scanner_.fail(fmt::format("nested more than {} deep", kMaxNesting));
}

std::string_view Scanner::name() {
  if (!at_name()) fail_expected("a name");
  const char* end = at_ + 1;
  while (is_name_char(*end)) ++end;
  const std::string_view word(at_, end);
  advance(word.size());
  return word;
}

std::string_view Scanner::dotted() {
  if (*at_ != '.' || !is_name_char(at_[1])) fail_expected("a directive or a modifier");
  const char* end = at_ + 1;
  while (true) {
    while (is_name_char(*end)) ++end;
    if (end[0] != ':' || end[1] != ':') break;
    end += 2;
  }
  const std::string_view word(at_ + 1, end);
  advance(word.size() + 1);
  return word;
}

std::string Scanner::quoted() {
  if (*at_ != '"') fail_expected("a string");
  const char* close = end_of_string(at_) - 1;
  std::string text;
  for (const char* c = at_ + 1; c < close; ++c) {
    const auto is_octal = [&](int i) { return c[i] >= '0' && c[i] <= '7'; };
    if (*c == '\\' && is_octal(1) && is_octal(2) && is_octal(3)) {  // How nvcc writes a file name's non-ASCII bytes.
      text += static_cast<char>((c[1] - '0') * 64 + (c[2] - '0') * 8 + (c[3] - '0'));
      c += 3;
    } else {
      if (*c == '\\' && (c[1] == '\\' || c[1] == '"')) ++c;
      text += *c;
    }
  }
  advance(close + 1 - at_);
  return text;
}

uint32_t Scanner::small_integer() {
  if (!is_digit(*at_)) fail_expected("a number");
  uint64_t value = 0;
  const char* end = at_;
  for (; is_digit(*end); ++end) {
    value = value * 10 + (*end - '0');
    if (value > UINT32_MAX) fail("the number does not fit in 32 bits");
  }
  advance(end - at_);
  return static_cast<uint32_t>(value);
}

std::string_view Scanner::skip_block() {
  const char* open = at_;
  if (*open != '{') fail_expected("'{'");
  const char* c = open + 1;
  for (size_t depth = 1; depth > 0;) {
    c += std::strcspn(c, "{}/\"");
    switch (*c) {
      case '\0':
        fail("this '{' is never closed; is the text cut short?");
      case '/':
        c = std::max(c + 1, end_of_comment(c));
        break;
      case '"':
        c = end_of_string(c);
        break;
      default:
        *c++ == '{' ? ++depth : --depth;
    }
  }
  advance(c - at_);
  return {open, c};
}

void Scanner::skip_past(char c) {
  while (!accept(c)) {
    if (*at_ == '\0' || *at_ == '{' || *at_ == '}') expect(c);
    advance(*at_ == '"' ? end_of_string(at_) - at_ : 1);
  }
}

void Scanner::skip_line() { advance(std::strcspn(at_, "\n")); }

uint32_t Scanner::line() {
  while (const void* newline = std::memchr(counted_, '\n', at_ - counted_)) {
    counted_ = static_cast<const char*>(newline) + 1;
    ++line_;
  }
  counted_ = at_;
  return line_;
}

void Scanner::fail(std::string_view problem) {
  const char* begin = at_;
  while (begin > start_ && begin[-1] != '\n') --begin;
  const uint32_t number = line();
  throw Refused(fmt::format("cannot read PTX line {}: {}", number, problem),
                {.ptx_line = number, .ptx_text = printable({begin, std::strcspn(begin, "\n")})});
}

void Scanner::fail_expected(std::string_view wanted) {
  if (*at_ == '#') fail("it needs the C preprocessor; run the text through cpp -P first");
  fail(fmt::format("expected {}, but found {}", wanted, describe_token(at_)));
}

void Scanner::skip_comments() {
  for (const char* end = nullptr; *at_ == '/' && (end = end_of_comment(at_)) != at_;)
    at_ = end + std::strspn(end, " \t\n\v\f\r");
}

// Returns `slash` itself if no comment starts there.
const char* Scanner::end_of_comment(const char* slash) {
  if (slash[1] == '/') return slash + std::strcspn(slash, "\n");
  if (slash[1] != '*') return slash;
  for (const char* c = slash + 2; *c != '\0'; ++c) {
    if (c[0] == '*' && c[1] == '/') return c + 2;
  }
  at_ = slash;
  fail("this comment is never closed");
}

const char* Scanner::end_of_string(const char* quote) {
  for (const char* c = quote + 1; *c != '\0' && *c != '\n'; ++c) {
    if (*c == '"') return c + 1;
    if (*c == '\\' && (c[1] == '"' || c[1] == '\\')) ++c;
  }
  at_ = quote;
  fail("this string is never closed");
}

}  // namespace simtcheck::sim::ptx
