// Findings as people read them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sim/base/outcome.h"

namespace simtcheck::sim {

// "race: unordered write and read of 4 bytes of global memory in kernel sum"
std::string headline(const Finding& finding);
// "write by block (2,0,0) thread (0,0,0)". In a hang the action is a verb, and follows its actor.
std::string deed(const Finding& finding, const Location& location);
// Advice that starts in lower case names what is missing, and is labelled so.
std::string advice_text(const Finding& finding);
// The whole report, with source text if the files can be read. It ends in a newline, and has no replay line.
std::string to_text(const Finding& finding);
std::string to_text(const Refusal& refusal);
// The first of each cause in full, and then `same_causes`. A blank line follows each.
std::string to_text(const std::vector<Finding>& findings);
// Its findings, and then its refusal.
std::string news_text(const Outcome& outcome);
// For each cause, the lines of the findings after its first. Each list has a blank line before it.
std::string same_causes(const std::vector<Finding>& findings);
// Those that have no cause in common with an earlier one.
std::vector<const Finding*> first_of_each_cause(const std::vector<Finding>& findings);

// What --watch has listed.
std::string watched_text(const Outcome& outcome);

// "sum.cu:12", relative to the working directory if it is under it, or "PTX line 40 of sum".
std::string position(const SourceLine& source);
// The position, then " | " and the line's text if there is any.
std::string excerpt(const SourceLine& source);
// Empty if the file cannot be read.
std::string line_text(const SourceLine& source);
// "at sum.cu:12", or "in main".
std::string host_place(const SourceLine& source);
std::string display_path(const std::string& file);

// Equal for findings of one kind at one set of lines.
std::string identity(const Finding& finding);
// The same by what the lines say, and not by their numbers. Users store it, so its recipe must never change.
std::string fingerprint(const Finding& finding);

// "1 kernel", "2 kernels"
std::string counted(uint64_t count, std::string_view noun);

// Words as a POSIX shell reads them back.
std::string shell_quote(std::string_view word);
std::string shell_line(std::span<const std::string> words);

}  // namespace simtcheck::sim
