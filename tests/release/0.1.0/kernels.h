// PTX written by hand, so that each kernel takes the same steps under any nvcc. Each gets an array of words.
#pragma once

inline constexpr char kKernels[] = R"(
.version 7.0
.target sm_80
.address_size 64

.func (.reg .u32 next) successor(.reg .u32 value) {
  add.u32 next, value, 1;
  ret;
}

// Every kind of step, and then each warp adds 1 to words[0] in two atomics. Each thread needs words[1 + its index].
.visible .entry increment(.param .u64 array) {
  .shared .align 4 .u32 tile[256];
  .shared .align 8 .u64 gate;
  .local .align 4 .u32 spill[2];
  .reg .pred p;
  .reg .u32 thread, lane, index, value, slot, barrier, turns;
  .reg .u64 words, own, wide, state;
  ld.param.u64 words, [array];
  mov.u32 thread, %tid.x;
  mov.u32 lane, %laneid;
  mov.u32 index, %ctaid.x;
  mov.u32 value, %ntid.x;
  mad.lo.u32 index, index, value, thread;
  mad.wide.u32 own, index, 4, words;
  mov.u32 slot, tile;
  mad.lo.u32 slot, thread, 4, slot;
  mov.u32 barrier, gate;
  setp.eq.u32 p, thread, 0;
  @p mbarrier.init.shared.b64 [barrier], value;
  bar.sync 0;
  mbarrier.arrive.shared.b64 state, [barrier];
  bar.sync 0;
  mbarrier.test_wait.shared.b64 p, [barrier], state;
  cp.async.ca.shared.global [slot], [own+4], 4;
  cp.async.commit_group;
  cp.async.wait_group 0;
  ld.shared.u32 value, [slot];
  st.local.u32 [spill], value;
  ld.local.u32 value, [spill];
  call (value), successor, (value);
  shfl.sync.bfly.b32 value, value, 1, 31, 0xffffffff;
  vote.sync.any.pred p, p, 0xffffffff;
  bar.warp.sync 0xffffffff;
  and.b32 turns, lane, 3;
LOOP:
  st.volatile.shared.u32 [slot], value;
  red.shared.add.u32 [slot], 1;
  setp.ne.u32 p, turns, 0;
  sub.u32 turns, turns, 1;
  @p bra LOOP;
  mov.u64 wide, %clock64;
  st.global.u32 [own+4], value;
  membar.gl;
  ld.u32 value, [own+4];
  st.release.gpu.global.u32 [own+4], value;
  ld.acquire.gpu.global.u32 value, [own+4];
  nanosleep.u32 10;
  bar.sync 0;
  setp.ne.u32 p, lane, 0;
  @p exit;
  atom.global.add.u32 value, [words], 0;
  add.u32 value, value, 1;
  atom.global.exch.b32 value, [words], value;
  ret;
}

// Only the last part of that.
.visible .entry atomic_increment(.param .u64 array) {
  .reg .pred p;
  .reg .u32 lane, value;
  .reg .u64 words;
  ld.param.u64 words, [array];
  mov.u32 lane, %laneid;
  setp.ne.u32 p, lane, 0;
  @p exit;
  atom.global.add.u32 value, [words], 0;
  add.u32 value, value, 1;
  atom.global.exch.b32 value, [words], value;
  ret;
}

// The same loss with plain accesses, which race.
.visible .entry plain_increment(.param .u64 array) {
  .reg .pred p;
  .reg .u32 lane, value;
  .reg .u64 words;
  ld.param.u64 words, [array];
  mov.u32 lane, %laneid;
  setp.ne.u32 p, lane, 0;
  @p exit;
  ld.global.u32 value, [words];
  add.u32 value, value, 1;
  st.global.u32 [words], value;
  ret;
}

// Thread 0 writes words[1] twice and then a flag, all relaxed. If thread 32 sees the flag, words[0] gets the number
// of those writes that it missed.
.visible .entry message(.param .u64 array) {
  .reg .pred p;
  .reg .u32 thread, flag, data;
  .reg .u64 words;
  ld.param.u64 words, [array];
  mov.u32 thread, %tid.x;
  setp.eq.u32 p, thread, 32;
  @p bra READ;
  setp.ne.u32 p, thread, 0;
  @p exit;
  st.relaxed.gpu.global.u32 [words+4], 1;
  st.relaxed.gpu.global.u32 [words+4], 2;
  st.relaxed.gpu.global.u32 [words+8], 1;
  ret;
READ:
  ld.relaxed.gpu.global.u32 flag, [words+8];
  ld.relaxed.gpu.global.u32 data, [words+4];
  sub.u32 data, 2, data;
  mul.lo.u32 data, data, flag;
  st.global.u32 [words], data;
  ret;
}

// Each lane marks its word, and then looks at its neighbour's. words[0] counts those that came too early.
.visible .entry lockstep(.param .u64 array) {
  .reg .u32 lane, value;
  .reg .u64 words, address;
  ld.param.u64 words, [array];
  mov.u32 lane, %laneid;
  mad.wide.u32 address, lane, 4, words;
  atom.global.exch.b32 value, [address+4], 1;
  xor.b32 lane, lane, 1;
  mad.wide.u32 address, lane, 4, words;
  atom.global.add.u32 value, [address+4], 0;
  xor.b32 value, value, 1;
  red.global.add.u32 [words], value;
  ret;
}

// Warp 1 takes warp 0's flag to be up. If it is not, both write words[0], and race.
.visible .entry late_race(.param .u64 array) {
  .reg .pred p;
  .reg .u32 thread, flag;
  .reg .u64 words;
  ld.param.u64 words, [array];
  mov.u32 thread, %tid.x;
  setp.eq.u32 p, thread, 32;
  @p bra SECOND;
  setp.ne.u32 p, thread, 0;
  @p exit;
  atom.global.exch.b32 flag, [words+4], 1;
  st.global.u32 [words], 1;
  ret;
SECOND:
  atom.global.add.u32 flag, [words+4], 0;
  setp.eq.u32 p, flag, 0;
  @p st.global.u32 [words], 2;
  ret;
}

// Warp 1 clears the flag that warp 0 raises and then waits for. Warp 1 does so only if it finds a second flag down.
.visible .entry lost_wakeup(.param .u64 array) {
  .reg .pred p;
  .reg .u32 thread, flag;
  .reg .u64 words;
  ld.param.u64 words, [array];
  mov.u32 thread, %tid.x;
  setp.eq.u32 p, thread, 32;
  @p bra SECOND;
  setp.ne.u32 p, thread, 0;
  @p exit;
  atom.global.exch.b32 flag, [words+4], 1;
WAIT:
  atom.global.add.u32 flag, [words+4], 0;
  setp.eq.u32 p, flag, 0;
  @p bra WAIT;
  atom.global.exch.b32 flag, [words+8], 1;
  ret;
SECOND:
  atom.global.add.u32 flag, [words+8], 0;
  setp.eq.u32 p, flag, 0;
  @p atom.global.exch.b32 flag, [words+4], 0;
  ret;
}

// Lanes 0 and 1 of each warp take tickets from words[1] for words[2] turns, and look at the last one that anybody
// posted. words[0] becomes a digest of who got which, so it tells one schedule from another.
.visible .entry tickets(.param .u64 array) {
  .reg .pred p;
  .reg .u32 lane, digest, turns, value;
  .reg .u64 words;
  ld.param.u64 words, [array];
  mov.u32 lane, %laneid;
  setp.gt.u32 p, lane, 1;
  @p exit;
  mov.u32 digest, %ctaid.x;
  mov.u32 value, %tid.x;
  mad.lo.u32 digest, digest, 1024, value;
  ld.global.u32 turns, [words+8];
AGAIN:
  atom.global.add.u32 value, [words+4], 1;
  st.relaxed.gpu.global.u32 [words+12], value;
  xor.b32 digest, digest, value;
  ld.relaxed.gpu.global.u32 value, [words+12];
  mad.lo.u32 digest, digest, 16777619, value;
  sub.u32 turns, turns, 1;
  setp.ne.u32 p, turns, 0;
  @p bra AGAIN;
  red.global.add.u32 [words], digest;
  ret;
}
)";
