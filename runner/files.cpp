#include "runner/files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <random>

namespace simtcheck::runner {
namespace {

namespace fs = std::filesystem;

// These three return errno's value, or 0.
int write_all(const fs::path& path, const char* mode, std::string_view content, bool sync) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (!file) return errno;
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
                       std::fflush(file) == 0 && (!sync || fsync(fileno(file)) == 0);
  const int error = written ? 0 : errno;
  return std::fclose(file) != 0 && written ? errno : error;
}

int replace(const fs::path& path, std::string_view content) {
  const fs::path draft = path.parent_path() / fmt::format(".simtcheck-{:08x}.tmp", std::random_device()());
  int cause = write_all(draft, "wx", content, true);
  if (cause == 0 && std::rename(draft.c_str(), path.c_str()) != 0) cause = errno;
  std::error_code ignored;
  if (cause != 0) fs::remove(draft, ignored);
  return cause;
}

int write_in_place(const fs::path& path, std::string_view content) {
  const int cause = write_all(path, "w", content, false);
  std::error_code not_a_file;
  if (cause != 0) fs::resize_file(path, 0, not_a_file);
  return cause;
}

// A rename guards what a file held, but puts a new file in its place. That is wrong for a link, a pipe or /dev/stdout.
// And where there is nothing to guard, it would only cut off a caller who made the file and holds it open.
bool needs_rename(const fs::path& path, std::string_view content) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (content.empty()) return false;
  return !fs::exists(status) || (fs::is_regular_file(status) && !fs::is_empty(path, ignored));
}

}  // namespace

std::string read_file(const fs::path& path, size_t most_mebibytes) {
  const size_t most_bytes = most_mebibytes << 20;
  std::ifstream file(path, std::ios::binary);
  std::string content;
  for (std::array<char, 65536> chunk; file && content.size() <= most_bytes;)
    content.append(chunk.data(), file.read(chunk.data(), chunk.size()).gcount());
  if (content.size() > most_bytes)
    throw std::runtime_error(fmt::format("{}: such a file may hold at most {} MiB", path.string(), most_mebibytes));
  if (!file.eof() || file.bad())
    throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  return content;
}

void parse_file(const fs::path& path, const std::function<void(const std::string&)>& parse) {
  try {
    parse(read_file(path));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", path.string(), error.what()));
  }
}

void write_file(const fs::path& path, std::string_view content, Folders folders) {
  std::error_code error;
  if (folders == Folders::create && path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  int cause = error.value();
  if (cause == 0) cause = needs_rename(path, content) ? replace(path, content) : write_in_place(path, content);
  if (cause != 0) throw std::system_error(cause, std::generic_category(), "cannot write " + path.string());
}

// On a mistyped command line, the path may be the user's program.
void forget_report(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return;
  std::string word;
  std::ifstream(path) >> std::setw(4) >> word;
  if (word.starts_with('{') || word.starts_with('<') || word == "TN:") fs::resize_file(path, 0, ignored);
}

ScratchFolder::ScratchFolder() : path_(fs::absolute(fs::temp_directory_path()) / "simtcheck-XXXXXX") {
  if (!mkdtemp(path_.data())) throw std::system_error(errno, std::generic_category(), "cannot create " + path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace simtcheck::runner
