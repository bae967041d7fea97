// A function between PTX and steps: operations on numbered values, with branches by node number.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/decode/code.h"

namespace simtcheck::sim {

struct Value {
  uint32_t id = 0;
  uint8_t bytes = 4;  // How much of it this use takes.
};

struct ValueInfo {
  Width width = Width::word;
  Bank bank = kFrameBank;
  std::optional<uint64_t> literal;
  bool temporary = false;     // Lives within one statement, so even a guarded write starts it afresh.
  bool names_shared = false;  // A literal that is the address of a shared variable, or of part of one.
};

struct Guard {
  Value predicate;
  bool negated = false;
};

struct Node {
  Flow flow = Flow::compute;
  Handler run = nullptr;  // One of these two.
  Action action = Action::none;
  std::vector<Value> outputs;
  std::vector<Value> inputs;
  uint64_t immediate = 0;
  Tracking tracking = Tracking::consumes;
  Bank depends_on = kFrameBank;  // Besides its inputs. Anything else promises that it is pure.
  StepForm form;
  Site* site = nullptr;
  bool waits = false;  // It is how a thread waits for another: a strong load, an atomic, a sleep or a call.
  std::vector<uint32_t> targets;

  std::optional<Guard> guard;
  const ptx::Statement* statement = nullptr;
  bool starts_statement = false;
  bool hoisted = false;

  bool falls_through() const {
    if (flow == Flow::latch) return false;
    return guard || !(flow == Flow::branch || flow == Flow::indexed_branch || flow == Flow::ret || flow == Flow::exit);
  }
};

struct Graph {
  std::vector<ValueInfo> values;
  std::vector<Node> nodes;  // The last never falls through.
  std::vector<Node> hoisted;
  std::optional<Value> stack_base;
  std::optional<StackSpan> depot;  // Where nvcc keeps the function's local arrays.
};

struct BasicBlock {
  uint32_t begin = 0;
  uint32_t end = 0;
  std::vector<uint32_t> successors;  // The last node's targets in order, then the block that it falls into.
};

std::vector<BasicBlock> find_blocks(const std::vector<Node>& nodes);

}  // namespace simtcheck::sim
