#include "sim/check/race/tape.h"

namespace simtcheck::sim::race {
namespace {

constexpr size_t kFormsWorthKeeping = 256;

}  // namespace

// An instruction may go round a few forms, as it does at the edges of a grid.
uint32_t Tape::add(Form form) {
  constexpr size_t kMostSearched = 16;
  for (size_t back = 1; back <= std::min(forms_.size(), kMostSearched); ++back)
    if (forms_[forms_.size() - back] == form) return forms_.size() - back;
  forms_.push_back(form);
  bytes_ += sizeof form;
  return forms_.size() - 1;
}

Regular Tape::regular_of(const Record& record, const Cursor& at) const {
  const Form& form = forms_[record.tag() / kMaxWarps];
  const int64_t start = static_cast<int32_t>(record.payload());
  return {{{at.block, at.epoch, form.lanes, static_cast<Agent>(record.tag() % kMaxWarps)},
           form.use,
           form.site->size,
           form.site},
          form.changing,
          form.repeats,
          {start, start + form.second, start + form.third, start + form.fourth}};
}

void Tape::clear() {
  records_.clear();
  if (!runs_.empty()) runs_.clear();
  scattered_.clear();
  if (forms_.size() > kFormsWorthKeeping) forms_.clear();
  block_ = kNoBlock;
  epoch_ = 0;
  bytes_ = 0;
}

}  // namespace simtcheck::sim::race
