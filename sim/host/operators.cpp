#include "sim/host/operators.h"

#include <algorithm>

namespace simtcheck::sim::host {
namespace {

// Calls `visit(offset, size)` for each unbroken run of the tensor's bytes, and for none between them.
template <class Visit>
void each_run(const TensorView& tensor, Visit visit) {
  std::vector<TensorView::Axis> axes = tensor.axes;
  if (std::ranges::count(axes, 0, &TensorView::Axis::size) != 0) return;
  std::ranges::sort(axes, {}, &TensorView::Axis::stride);
  uint64_t run = tensor.element_size;
  std::vector<TensorView::Axis> outer;
  for (const auto& axis : axes) {
    if (axis.stride <= run) {
      run += axis.stride * (axis.size - 1);
    } else if (axis.size > 1) {
      outer.push_back(axis);
    }
  }
  std::vector<uint64_t> index(outer.size());
  for (uint64_t offset = 0;;) {
    visit(offset, run);
    size_t axis = 0;
    for (; axis < outer.size() && ++index[axis] == outer[axis].size; ++axis) {
      offset -= outer[axis].stride * (outer[axis].size - 1);
      index[axis] = 0;
    }
    if (axis == outer.size()) return;
    offset += outer[axis].stride;
  }
}

struct PackedTensor {
  TensorView layout;
  std::vector<std::byte> bytes;
  std::vector<Definedness> states;
};

PackedTensor pack(const TensorView& tensor) {
  PackedTensor packed{tensor};
  each_run(tensor, [&](uint64_t offset, uint64_t size) {
    packed.bytes.insert(packed.bytes.end(), tensor.bytes + offset, tensor.bytes + offset + size);
    if (tensor.states) packed.states.insert(packed.states.end(), tensor.states + offset, tensor.states + offset + size);
  });
  return packed;
}

}  // namespace

bool read_tensors(DeviceBytes& device, std::span<const TensorView> tensors, Taint& blame) {
  bool is_defined = true;
  for (const TensorView& tensor : tensors) {
    each_run(tensor, [&](uint64_t offset, uint64_t size) {
      is_defined &= device.peek(tensor.address + offset, {tensor.bytes + offset, size});
    });
  }
  if (is_defined) return true;
  for (const TensorView& tensor : tensors) {
    each_run(tensor, [&](uint64_t offset, uint64_t size) {
      device.inspect(tensor.address + offset, {tensor.states + offset, size}, blame);
    });
  }
  return false;
}

std::function<void(DeviceBytes&)> tensor_writer(std::span<const TensorView> tensors, const Taint& blame) {
  std::vector<PackedTensor> all;
  std::ranges::transform(tensors, std::back_inserter(all), pack);
  return [all = std::move(all), blame](DeviceBytes& device) {
    for (const PackedTensor& tensor : all) {
      uint64_t done = 0;
      each_run(tensor.layout, [&](uint64_t offset, uint64_t size) {
        device.write(tensor.layout.address + offset, {&tensor.bytes[done], size});
        if (!tensor.states.empty()) device.mark(tensor.layout.address + offset, {&tensor.states[done], size}, blame);
        done += size;
      });
    }
  };
}

}  // namespace simtcheck::sim::host
