#pragma once

#include <cstdint>

#include "sim/base/finding.h"

namespace simtcheck::sim {

enum class Order : uint8_t { plain, relaxed, acquire, release, acq_rel, sc };
enum class Scope : uint8_t { block, device };  // .cluster is a block; .sys is the device, as there is only one.
enum class Effect : uint8_t { read, write, update };

// A decoded memory instruction or fence. Sites live as long as the simulator.
struct Site {
  uint32_t id = 0;  // Dense, over all kernels.
  Effect effect = Effect::read;
  Order order = Order::plain;
  Scope scope = Scope::device;
  uint8_t size = 0;          // Bytes for each lane, up to 32. A vector is one access.
  bool is_volatile = false;  // Also Order::relaxed.
  bool polls = false;        // A load that decides whether a loop with no store in it goes round again.
  bool reduction = false;    // `red`: its read acquires nothing.
  bool async = false;        // A half of a cp.async, in flight until its thread waits for it.
  SourceLine source;
};

}  // namespace simtcheck::sim
