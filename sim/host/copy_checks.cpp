#include "sim/host/copy_checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/host/copies.h"

namespace simtcheck::sim::host {
namespace {

// The rows of each side are in order of address. A copy onto itself changes nothing.
bool overlaps(const CopyWork& copy) {
  if (copy.to != copy.from || copy.to == Side::pageable) return false;
  const std::vector<Transfer> slices = transfers(copy);
  if (slices.empty()) return false;
  const Transfer& shape = slices.front();
  const uint64_t rows = slices.size() * shape.rows;
  const auto to = [&](uint64_t row) { return slices[row / shape.rows].to + row % shape.rows * shape.to_pitch; };
  const auto from = [&](uint64_t row) { return slices[row / shape.rows].from + row % shape.rows * shape.from_pitch; };
  for (uint64_t written = 0, read = 0; written < rows && read < rows;) {
    if (written == read && to(written) == from(read)) {
      ++written;
      ++read;
    } else if (to(written) + shape.width <= from(read)) {
      ++written;
    } else if (from(read) + shape.width <= to(written)) {
      ++read;
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace

void keep_host_pointers(Work& work) {
  auto* copy = std::get_if<CopyWork>(&work);
  if (copy == nullptr || copy->box.extent.empty()) return;
  if (copy->to == Side::pageable) copy->kept_pointers.push_back(std::make_shared<HostPointer>(copy->box.to.base));
  if (copy->from == Side::pageable) copy->kept_pointers.push_back(std::make_shared<HostPointer>(copy->box.from.base));
}

void check_batch(const Caller& caller, std::span<const CopyWork> copies) {
  struct Stretch {
    uint64_t begin;
    uint64_t end;
    bool is_written;
  };
  std::vector<Stretch> stretches;
  for (const CopyWork& copy : copies) {
    const auto& [to, from, extent, direction] = copy.box;
    if (extent.empty() || to.base == from.base) continue;
    stretches.push_back({to.base, to.base + extent.width, true});
    stretches.push_back({from.base, from.base + extent.width, false});
  }
  std::ranges::sort(stretches, {}, &Stretch::begin);
  uint64_t touched_until = 0;
  uint64_t written_until = 0;
  for (const auto& [begin, end, is_written] : stretches) {
    if (begin < (is_written ? touched_until : written_until))
      return caller.report("one copy of a batch writes bytes that another reads or writes",
                           "two batches. The copies of one may run in any order.");
    touched_until = std::max(touched_until, end);
    if (is_written) written_until = std::max(written_until, end);
  }
}

bool check_copy(Process& process, const CopyWork& copy, const Call& call) {
  Run& run = process.run;
  if (!run.options().checks) return true;
  const auto location = [&] {
    return Location{.action = "copy", .actor = std::string(call.function), .host = call.site};
  };
  if (overlaps(copy)) {
    run.report({.kind = Kind::api,
                .summary = "the source and the destination of a copy overlap",
                .locations = {location()},
                .advice = "CUDA leaves the result undefined. Copy through a second buffer."});
  }
  const auto dead = std::ranges::find_if(copy.kept_pointers, [](const auto& pointer) { return pointer->is_dead(); });
  if (dead == copy.kept_pointers.end()) return true;
  run.report(
      {.kind = Kind::use_after_free,
       .summary = fmt::format("a graph's copy uses host memory {}",
                              (*dead)->was_freed() ? "that was freed" : "of a function that has returned"),
       .locations = {location(), {.action = "launch of the graph", .actor = "the host", .host = run.sites().capture()}},
       .advice = "A graph keeps the address and not the bytes, so the memory must outlive every launch."});
  return false;
}

}  // namespace simtcheck::sim::host
