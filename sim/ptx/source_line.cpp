#include "sim/ptx/scanner.h"
#include "sim/ptx/syntax.h"

namespace simtcheck::sim::ptx {
namespace {

// Decodes `.b8 95,90 .b8 0` as far as its first zero.
std::string debug_string(std::string_view data) {
  std::string text;
  for (size_t i = 1; i < data.size() && data[i] != ':'; ++i) {
    if (!is_digit(data[i]) || is_name_char(data[i - 1])) continue;
    uint8_t byte = 0;
    for (; is_digit(data[i]); ++i) byte = byte * 10 + (data[i] - '0');
    if (byte == 0) return text;
    text += static_cast<char>(byte);
    --i;
  }
  return {};
}

// A call is written over many lines.
std::string on_one_line(std::string_view text) {
  std::string line;
  line.reserve(text.size());
  for (const char c : text) {
    if (static_cast<unsigned char>(c) > ' ') {
      line += c;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  return line;
}

}  // namespace

SourceLine source_line(const Module& module, const Function& function, const Body& body, const Statement& statement) {
  SourceLine source{.ptx_line = statement.ptx_line, .ptx_text = on_one_line(statement.text)};
  if (statement.origin >= 0) {
    const int32_t user_frame = body.origins[statement.origin].user_frame;
    const Origin& frame = body.origins[user_frame >= 0 ? user_frame : statement.origin];
    if (const auto file = module.files.find(frame.file); file != module.files.end()) {
      source.file = file->second;
      source.line = frame.line;
    }
    if (const auto name = module.debug_strings.find(frame.function_label); name != module.debug_strings.end())
      source.function = debug_string(name->second);
    for (int32_t at = statement.origin; at >= 0 && at != user_frame; at = body.origins[at].inlined_at) {
      const auto file = module.files.find(body.origins[at].file);
      if (file != module.files.end() && std::ranges::count(source.library_files, file->second) == 0)
        source.library_files.emplace_back(file->second);
    }
  }
  if (source.function.empty()) source.function = function.name;
  return source;
}

std::vector<StackFrame> inlined_frames(const Module& module, const Function& function, const Body& body,
                                       int32_t origin) {
  std::vector<StackFrame> frames;
  for (int32_t at = origin; at >= 0; at = body.origins[at].inlined_at) {
    const Origin& place = body.origins[at];
    const auto file = module.files.find(place.file);
    if (file == module.files.end()) continue;
    const auto name = module.debug_strings.find(place.function_label);
    frames.push_back({file->second, place.line,
                      name != module.debug_strings.end() ? debug_string(name->second) : std::string(function.name),
                      module.toolkit_files.contains(place.file)});
  }
  return frames;
}

}  // namespace simtcheck::sim::ptx
