// Rule: all that a library such as cuBLAS is given to compute with has been written.
#include <set>

#include "sim/check/checks.h"
#include "sim/exec/machine.h"

namespace simtcheck::sim {
namespace {

class LibraryInputChecker {
 public:
  explicit LibraryInputChecker(FindingSink& findings) : findings_(findings) {}

  void on(const RangeConsumed& event) {
    const Storage& storage = event.storage;
    if (!storage.has_unwritten_marks && storage.defined.defined(event.offset, event.size)) return;
    for (uint64_t at = event.offset; at < event.offset + event.size; ++at) {
      const uint64_t word = at / 4 * 4;
      if (storage.has_unwritten_marks ? storage.shows_unwritten(word, storage.data + word)
                                      : !storage.defined.defined(at, 1))
        return report(event, at);
    }
  }

 private:
  void report(const RangeConsumed& event, uint64_t offset) {
    if (!reported_.insert(event.operation.host).second) return;
    Finding finding{.kind = Kind::uninitialized,
                    .summary = "uninitialised data goes into " + std::string(event.operation.name),
                    .locations = {locate(event.operation)},
                    .advice = "a write to all of the input first. The output is an input too, unless beta is 0."};
    describe_memory(finding, event.storage, offset);
    findings_.report(std::move(finding));
  }

  FindingSink& findings_;
  std::set<HostSite> reported_;
};

}  // namespace

void check_library_inputs(Machine& machine) {
  if (machine.options.checks) machine.observers.add<LibraryInputChecker>(machine.findings);
}

}  // namespace simtcheck::sim
