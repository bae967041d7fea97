// A journal's folder, and the processes that report to it.
#pragma once

#include <string>

namespace simtcheck::runner {

// A process belongs to the folder that its environment names. Neither outlives the command, even if that is killed.
class JournalFolder {
 public:
  JournalFolder();
  JournalFolder(const JournalFolder&) = delete;
  ~JournalFolder();

  const std::string& path() const { return path_; }
  bool has_processes() const;
  void kill_processes() const;

 private:
  std::string path_;
};

}  // namespace simtcheck::runner
