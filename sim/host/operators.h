// A framework's own operators, which the host computes. Their reads and writes are queued work, checked like a copy's.
#pragma once

#include <span>
#include <vector>

#include "sim/exec/system.h"

namespace simtcheck::sim::host {

// A tensor on the device, and a copy on the host that is laid out alike.
struct TensorView {
  struct Axis {
    uint64_t stride;  // In bytes.
    uint64_t size;
  };

  uint64_t address = 0;
  std::byte* bytes = nullptr;
  Definedness* states = nullptr;  // One for each byte. For a write, null if all are defined.
  uint64_t element_size = 0;
  std::vector<Axis> axes;
};

// Whether all was defined. If not, the states and `blame` are filled in.
bool read_tensors(DeviceBytes& device, std::span<const TensorView> tensors, Taint& blame);
// It keeps what it needs of the host's copies.
std::function<void(DeviceBytes&)> tensor_writer(std::span<const TensorView> tensors, const Taint& blame);

}  // namespace simtcheck::sim::host
