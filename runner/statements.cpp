#include "runner/statements.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace simtcheck::runner {
namespace {

struct Token {
  std::string_view text;
  uint32_t line;
  size_t partner = 0;  // Of an opening bracket.
  size_t branch = 0;   // Counts the preprocessor's conditions so far. 0 outside them all.
};
using Tokens = std::span<const Token>;

bool is_word_letter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c < 0; }

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

size_t length_to(std::string_view text, std::string_view end, size_t from, bool has_escapes) {
  for (size_t at = from; at < text.size(); ++at) {
    if (text.substr(at).starts_with(end)) return at + end.size();
    if (has_escapes && text[at] == '\\') at += text.substr(at + 1).starts_with("\r\n") ? 2 : 1;
  }
  return text.size();
}

size_t token_length(std::string_view rest) {
  if (rest.starts_with("//") || rest[0] == '#') return length_to(rest, "\n", 1, true);
  if (rest.starts_with("/*")) return length_to(rest, "*/", 2, false);
  if (const size_t open = rest.substr(0, 20).find('('); rest.starts_with("R\"") && open != std::string::npos)
    return length_to(rest, ')' + std::string(rest.substr(2, open - 2)) + '"', open, false);
  if (rest[0] == '"' || rest[0] == '\'') return length_to(rest, rest.substr(0, 1), 1, true);
  const bool is_number = std::isdigit(static_cast<unsigned char>(rest[0])) != 0;
  if (is_word_letter(rest[0]))
    return std::ranges::find_if(rest, [&](char c) { return !is_word_letter(c) && !(is_number && c == '\''); }) -
           rest.begin();
  return is_one_of(rest.substr(0, 2), {"::", "->", "==", "!=", "<=", ">=", "++", "--"}) ? 2 : 1;
}

// Gives nothing if the brackets do not pair up, as the branches of an #if can bring about.
std::vector<Token> tokens_of(std::string_view source) {
  std::vector<Token> tokens;
  std::vector<size_t> open;
  std::vector<size_t> branches{0};
  size_t branches_seen = 0;
  for (uint32_t line = 1; !source.empty();) {
    const std::string_view text = source.substr(0, token_length(source));
    source.remove_prefix(text.size());
    if (text[0] == '#') {
      const std::string_view directive = text.substr(std::min(text.size(), text.find_first_not_of("# \t")));
      if ((directive.starts_with("el") || directive.starts_with("endif")) && branches.size() > 1) branches.pop_back();
      if (directive.starts_with("if") || directive.starts_with("el")) branches.push_back(++branches_seen);
    } else if (static_cast<unsigned char>(text[0]) > ' ' && !text.starts_with("//") && !text.starts_with("/*")) {
      if (is_one_of(text, {"(", "[", "{"})) open.push_back(tokens.size());
      if (is_one_of(text, {")", "]", "}"})) {
        if (open.empty()) return {};
        tokens[open.back()].partner = tokens.size() - open.back();
        open.pop_back();
      }
      tokens.push_back({text, line, 0, branches.back()});
    }
    line += std::ranges::count(text, '\n');
  }
  return open.empty() ? tokens : std::vector<Token>();
}

class Reader {
 public:
  explicit Reader(const std::set<uint32_t>& compiled) : compiled_(compiled) {}

  // A brace after a parameter list starts a function's body, or a lambda's.
  void find_functions(Tokens tokens, int depth = 0) {
    bool has_parameters = false;
    for (size_t at = 0; at < tokens.size() && depth < kDeepest; at += 1 + tokens[at].partner) {
      const Token& token = tokens[at];
      if (token.text == "{" && has_parameters) {
        read_function(tokens.subspan(at, token.partner + 1), depth + 1);
      } else if (token.partner != 0) {
        find_functions(tokens.subspan(at + 1, token.partner - 1), depth + 1);
      }
      has_parameters = (has_parameters || token.text == "(") && !is_one_of(token.text, {";", "struct", "class"});
    }
  }

  std::set<uint32_t> found;

 private:
  static constexpr int kDeepest = 200;

  struct Statement {
    Tokens tokens;
    bool is_in_dead_block;
  };
  struct Function {
    std::vector<Statement> missing;
    std::set<size_t> compiled_branches;
    bool has_code = false;
  };

  bool has_code(Tokens tokens) const {
    const auto next = compiled_.lower_bound(tokens.front().line);
    return next != compiled_.end() && *next <= tokens.back().line;
  }

  void read_function(Tokens body, int depth) {
    if (!has_code(body)) return;
    Function function{.compiled_branches = {body.front().branch}};
    // A kernel that was emptied altogether still returns. The host's function round a lambda has no code of its own.
    function.has_code = body.back().line != body[body.size() - 2].line && has_code(body.last(1));
    for (Tokens rest = body.subspan(1, body.size() - 2); !rest.empty();) read_statement(rest, function, false, depth);
    for (const auto& [tokens, is_in_dead_block] : function.missing) {
      if (function.has_code && function.compiled_branches.contains(tokens.front().branch) &&
          counts(tokens, is_in_dead_block))
        found.insert(tokens.front().line);
    }
  }

  static Tokens take(Tokens& rest, size_t count) {
    const Tokens taken = rest.first(std::min(count, rest.size()));
    rest = rest.subspan(taken.size());
    return taken;
  }

  void read_statement(Tokens& rest, Function& function, bool is_dead, int depth) {
    if (rest.empty() || depth > kDeepest) {
      rest = {};
    } else if (rest[0].text == "{") {
      const Tokens block = take(rest, rest[0].partner + 1);
      is_dead |= block.size() > 2 && !has_code(block.subspan(1, block.size() - 2));
      for (Tokens inner = block.subspan(1, block.size() - 2); !inner.empty();)
        read_statement(inner, function, is_dead, depth + 1);
    } else if (is_one_of(rest[0].text, {"if", "for", "while", "switch", "else", "do"})) {
      read_compound(rest, function, is_dead, depth + 1);
    } else {
      read_simple(rest, function, is_dead, depth);
    }
  }

  // What `if constexpr` discards was never meant to have code.
  void read_compound(Tokens& rest, Function& function, bool is_dead, int depth) {
    const std::string_view keyword = take(rest, 1)[0].text;
    const bool is_constant = !rest.empty() && rest[0].text == "constexpr";
    take(rest, is_constant ? 1 : 0);
    if (keyword != "else" && keyword != "do" && !rest.empty() && has_code(take(rest, rest[0].partner + 1)))
      function.has_code = true;
    const auto read_branch = [&] {
      const Tokens before = rest;
      const size_t known = function.missing.size();
      read_statement(rest, function, is_dead, depth);
      if (is_constant && !before.empty() && !has_code(before.first(before.size() - rest.size())))
        function.missing.resize(known);
    };
    read_branch();
    if (keyword != "if" || rest.empty() || rest[0].text != "else") return;
    take(rest, 1);
    read_branch();
  }

  void read_simple(Tokens& rest, Function& function, bool is_dead, int depth) {
    const bool is_label = is_one_of(rest[0].text, {"case", "default"}) || (rest.size() > 1 && rest[1].text == ":");
    size_t end = 0;
    while (end < rest.size() && rest[end].text != (is_label ? ":" : ";")) end += 1 + rest[end].partner;
    const Tokens statement = take(rest, end + 1);
    if (is_label) return;
    if (std::ranges::count(statement, "{", &Token::text) != 0) return find_functions(statement, depth + 1);
    if (!has_code(statement)) return function.missing.push_back({statement, is_dead});
    function.has_code = true;
    function.compiled_branches.insert(statement.front().branch);
  }

  static bool counts(Tokens tokens, bool is_in_dead_block) {
    if (tokens.size() < 3 ||
        is_one_of(tokens[0].text, {"return", "assert", "static_assert", "using", "__builtin_assume"}))
      return false;
    // A name, with no type before it, and then what is done with it.
    size_t at = is_one_of(tokens[0].text, {"*", "++", "--"}) ? 1 : 0;
    if (!is_word_letter(tokens[at].text[0])) return false;
    bool reaches_memory = tokens[0].text == "*";
    while (at + 2 < tokens.size() && is_one_of(tokens[at + 1].text, {"::", ".", "->", "["})) {
      reaches_memory |= is_one_of(tokens[at + 1].text, {"->", "["});
      at += tokens[at + 1].text == "[" ? 1 + tokens[at + 1].partner : 2;
    }
    if (at + 1 >= tokens.size()) return false;
    const std::string_view next = tokens[at + 1].text;
    if (next == "(") return true;
    const bool assigns = is_one_of(next, {"=", "++", "--", ";"}) ||
                         (at + 2 < tokens.size() && tokens[at + 2].text == "=" && !is_word_letter(next[0]));
    return assigns && (reaches_memory || is_in_dead_block);
  }

  const std::set<uint32_t>& compiled_;
};

}  // namespace

std::set<uint32_t> statements_without_code(std::string_view source, const std::set<uint32_t>& compiled) {
  const std::vector<Token> tokens = tokens_of(source);
  Reader reader(compiled);
  reader.find_functions(tokens);
  return reader.found;
}

}  // namespace simtcheck::runner
