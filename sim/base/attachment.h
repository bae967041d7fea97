#pragma once

#include <memory>

namespace simtcheck::sim {

// State that a higher layer keeps with a region, a block or a frame, and that goes when its owner does.
struct Attachment {
  virtual ~Attachment() = default;
};

// The slot must only ever hold a T.
template <class T, class... Arguments>
T& attached(std::unique_ptr<Attachment>& slot, Arguments&&... arguments) {
  if (!slot) slot = std::make_unique<T>(std::forward<Arguments>(arguments)...);
  return static_cast<T&>(*slot);
}

}  // namespace simtcheck::sim
