// The top level of a PTX module.
#include <fmt/format.h>

#include <charconv>
#include <unordered_map>

#include "sim/base/refused.h"
#include "sim/ptx/constant.h"
#include "sim/ptx/declaration.h"
#include "sim/ptx/limits.h"
#include "sim/ptx/scanner.h"
#include "sim/ptx/syntax.h"
#include "sim/ptx/target.h"

namespace simtcheck::sim::ptx {
namespace {

// Leaves a text with no byte-order mark, no trailing NULs and "\n" at each line's end.
void normalise(std::string& text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  text.erase(text.find_last_not_of('\0') + 1);
  if (const size_t nul = text.find('\0'); nul != std::string::npos)
    throw Refused(fmt::format("cannot read the PTX: byte {} is NUL; PTX is ASCII or UTF-8 text", nul));
  size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (size_t i = kept; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

class ModuleReader {
 public:
  explicit ModuleReader(Module& module)
      : module_(module), scanner_(module.text.c_str(), 1), declarations_(scanner_, module.names) {}

  void read() {
    read_version();
    if (!scanner_.accept_word(".target")) scanner_.fail_expected(".target");
    read_target();
    while (scanner_.peek() != '\0') read_directive();
  }

 private:
  void read_version() {
    if (!scanner_.accept_word(".version")) scanner_.fail_expected(".version, which starts all PTX");
    module_.version = scanner_.small_integer() * 10;
    scanner_.expect('.');
    module_.version += scanner_.small_integer();
  }

  void read_target() {
    do {
      const std::string_view word = scanner_.name();
      if (!word.starts_with("sm_") && !word.starts_with("compute_")) continue;
      std::from_chars(word.data() + word.find('_') + 1, word.data() + word.size(), module_.target);
    } while (scanner_.accept(','));
    if (module_.target == 0) scanner_.fail(".target names no architecture, such as sm_90");
  }

  void read_directive() {
    if (scanner_.accept(';')) return;
    if (scanner_.at("@@DWARF") || scanner_.at_word(".loc")) return scanner_.skip_line();
    if (scanner_.accept_word(".target")) return read_target();
    if (scanner_.accept_word(".file")) return read_file();
    if (scanner_.accept_word(".section")) return read_section();
    if (scanner_.accept_word(".alias")) return read_alias();
    if (scanner_.accept_word(".pragma")) return scanner_.skip_past(';');
    if (scanner_.accept_word(".address_size")) {
      if (scanner_.small_integer() != 64) scanner_.fail("only `.address_size 64` is supported");
      return;
    }
    const Linkage linkage = declarations_.read_linkage();
    if (scanner_.at_word(".entry") || scanner_.at_word(".func")) return read_function(linkage);
    if (!declarations_.at_state_space()) scanner_.fail_expected("a function, a variable or a directive");
    for (Declared& declared : declarations_.read_statement(linkage)) add(std::move(declared.variable));
  }

  void read_file() {
    const uint32_t index = scanner_.small_integer();
    std::string path = scanner_.quoted();
    if (scanner_.peek() == '"') {  // LLVM gives the folder first.
      const std::string name = scanner_.quoted();
      path = name.starts_with('/') || path.empty() ? name : path + '/' + name;
    }
    while (scanner_.accept(',')) read_integer(scanner_);  // Its time and size.
    if (is_toolkit_header(path)) module_.toolkit_files.insert(index);
    module_.files[index] = std::move(path);
  }

  void read_section() {
    const bool has_strings = scanner_.dotted() == "debug_str";
    const std::string_view block = scanner_.skip_block();
    if (!has_strings) return;
    for (size_t colon = block.find(':'); colon != std::string_view::npos; colon = block.find(':', colon + 1)) {
      size_t start = colon;
      while (is_name_char(block[start - 1])) --start;
      module_.debug_strings.emplace(block.substr(start, colon - start), block.substr(colon + 1));
    }
  }

  void read_alias() {
    Function& alias = read_function_name();
    scanner_.expect(',');
    Function target = read_function_name();
    if (!alias.body.empty() || target.body.empty() || alias.parameters.size() != target.parameters.size() ||
        alias.results.size() != target.results.size())
      scanner_.fail(".alias needs a declared function and then a defined one, with the same parameters");
    target.name = alias.name;
    target.linkage = alias.linkage;
    alias = std::move(target);
    scanner_.expect(';');
  }

  Function& read_function_name() {
    const std::string_view name = scanner_.name();
    const auto found = functions_.find(name);
    if (found == functions_.end()) scanner_.fail(fmt::format("no function {} has been declared", name));
    return module_.functions[found->second];
  }

  void read_function(Linkage linkage) {
    Function function{.is_kernel = scanner_.dotted() == "entry", .linkage = linkage};
    if (scanner_.accept_word(".attribute")) {  // `(.unified(a, b))`
      scanner_.skip_past(')');
      scanner_.expect(')');
    }
    if (scanner_.peek() == '(') function.results = declarations_.read_parameters();
    function.name = scanner_.name();
    if (scanner_.peek() == '(') function.parameters = declarations_.read_parameters();
    read_tuning(function);

    const auto [entry, is_new] = functions_.emplace(function.name, module_.functions.size());
    if (is_new) module_.functions.emplace_back();
    Function& known = module_.functions[entry->second];
    if (scanner_.peek() == '{') {
      if (!known.body.empty()) scanner_.fail(fmt::format("{} is defined twice", function.name));
      function.body_line = scanner_.line();
      function.body = scanner_.skip_block();
    } else if (!scanner_.accept(';') && scanner_.peek() != '.') {  // ptxas takes a declaration with no semicolon.
      scanner_.fail_expected("'{' or ';'");
    }
    if (known.body.empty()) known = std::move(function);
  }

  void read_tuning(Function& function) {
    while (scanner_.peek() == '.') {
      if (scanner_.accept_word(".maxntid")) {
        function.max_threads = read_dimensions();
      } else if (scanner_.accept_word(".reqntid")) {
        function.required_threads = read_dimensions();
      } else if (scanner_.accept_word(".minnctapersm") || scanner_.accept_word(".maxnctapersm")) {
        function.min_blocks = read_count();
      } else if (scanner_.accept_word(".maxnreg")) {
        function.max_registers = read_count();
      } else if (scanner_.accept_word(".reqnctapercluster")) {
        function.required_cluster = read_dimensions();
      } else if (scanner_.accept_word(".maxclusterrank")) {
        function.max_cluster_blocks = read_count();
      } else if (scanner_.accept_word(".explicitcluster")) {
        function.needs_cluster = true;
      } else if (scanner_.accept_word(".blocksareclusters")) {
        function.blocks_are_clusters = true;
      } else if (!skip_hint()) {
        break;
      }
    }
  }

  // Directives that change nothing in what a function computes.
  bool skip_hint() {
    if (scanner_.accept_word(".pragma")) {
      scanner_.skip_past(';');
    } else if (scanner_.at_word(".loc")) {
      scanner_.skip_line();
    } else if (scanner_.accept_word(".abi_preserve") || scanner_.accept_word(".abi_preserve_control")) {
      read_count();
    } else {
      return scanner_.accept_word(".noreturn");
    }
    return true;
  }

  uint32_t read_count() {
    const uint64_t count = read_integer(scanner_);
    if (count > UINT32_MAX) scanner_.fail("the number does not fit in 32 bits");
    return static_cast<uint32_t>(count);
  }

  std::array<uint32_t, 3> read_dimensions() {
    std::array<uint32_t, 3> dimensions{read_count(), 1, 1};
    for (size_t i = 1; i < dimensions.size() && scanner_.accept(','); ++i) dimensions[i] = read_count();
    return dimensions;
  }

  // A definition replaces an .extern declaration.
  void add(Variable variable) {
    const auto [entry, is_new] = variables_.emplace(variable.name, module_.variables.size());
    if (is_new) return module_.variables.push_back(std::move(variable));
    if (variable.linkage == Linkage::external) return;
    Variable& known = module_.variables[entry->second];
    if (known.linkage != Linkage::external) scanner_.fail(fmt::format("{} is defined twice", variable.name));
    known = std::move(variable);
  }

  Module& module_;
  Scanner scanner_;
  DeclarationReader declarations_;
  std::unordered_map<std::string_view, size_t> functions_;
  std::unordered_map<std::string_view, size_t> variables_;
};

}  // namespace

std::unique_ptr<Module> parse_module(std::string text) {
  if (text.size() > kMaxTextBytes)
    throw Refused(fmt::format("the PTX has {} bytes, and the limit is {}", text.size(), kMaxTextBytes));
  auto module = std::make_unique<Module>();
  module->text = std::move(text);
  normalise(module->text);
  ModuleReader(*module).read();
  return module;
}

bool is_debug_build(const Module& module) {
  Scanner scanner(module.text.c_str(), 1);
  while (!scanner.accept_word(".target")) scanner.advance(1);  // parse_module found it just after the version.
  do {
    if (scanner.name() == "debug") return true;
  } while (scanner.accept(','));
  return false;
}

}  // namespace simtcheck::sim::ptx
