// Every file that the command reads or writes. Errors are std::runtime_error, with the path and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace simtcheck::runner {

std::string read_file(const std::filesystem::path& path, size_t most_mebibytes = 64);

// Gives the file's text to `parse`, and puts the file's name before any std::invalid_argument that it throws.
void parse_file(const std::filesystem::path& path, const std::function<void(const std::string&)>& parse);

enum class Folders : uint8_t { create, must_exist };

// Afterwards the file is whole, or as it was before.
void write_file(const std::filesystem::path& path, std::string_view content, Folders folders = Folders::create);

// Empties the file if it holds a report, so that it is not taken for the next one.
void forget_report(const std::filesystem::path& path);

// A private temporary folder, removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace simtcheck::runner
