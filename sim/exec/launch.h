// One kernel launch: its parameters, its hoisted values, and its blocks.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/decode/kernel_code.h"
#include "sim/exec/block.h"
#include "sim/exec/system.h"

namespace simtcheck::sim {

struct Context;
struct Machine;

struct Kernel {
  const Symbol* symbol = nullptr;
  std::unique_ptr<KernelCode> code;
  KernelInfo info;
  bool launched = false;  // In this run.
  bool checked = true;
};

class Launch {
 public:
  // `share` is how much of the device each block takes; see Occupancy.
  Launch(Kernel& kernel, const LaunchShape& shape, std::vector<std::vector<std::byte>> arguments, uint64_t share);

  void begin(Context& context, const StreamOperation& operation);
  uint64_t next_block_index() const;
  Block& start_block(Context& context);
  void end_block(Machine& machine, Block& block);
  // Brings a block's shared memory up to date with the kernel's list, which a call through a pointer can lengthen.
  void add_shared_variables(Machine& machine, Block& block) const;

  uint64_t blocks_to_start() const { return blocks_ - started_; }
  bool over() const { return started_ == blocks_ && spare_.size() == pool_.size(); }
  const std::vector<std::unique_ptr<Block>>& blocks() const { return pool_; }

  Kernel& kernel;
  KernelCode& code;
  const LaunchShape shape;
  const uint64_t share;
  const StreamOperation* operation = nullptr;
  Storage parameters;
  Storage* grid_barrier = nullptr;  // Of a cooperative launch.

 private:
  Block& take_block();
  void reset_shared(Machine& machine, Block& block, size_t variable) const;
  void reset_warp(Machine& machine, Warp& warp) const;
  void run_hoisted(Context& context, Bank bank, const Registers& registers, Block* block, uint32_t warp);
  Registers registers_of(uint32_t warp, std::byte* block_bank, std::byte* frame) const;

  uint32_t threads_;
  uint32_t warps_;
  uint64_t blocks_;
  uint64_t started_ = 0;
  uint64_t first_index_ = 0;  // Blocks start in steps of `index_stride_` from here, modulo their number.
  uint64_t index_stride_ = 1;
  Buffer launch_bank_;
  Buffer shape_banks_;
  std::vector<std::unique_ptr<Block>> pool_;
  std::vector<Block*> spare_;
};

}  // namespace simtcheck::sim
