// The arithmetic of `atom`, `red` and `cp.reduce.async.bulk`. Operands and results are extended with zeros.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "sim/base/refused.h"
#include "sim/isa/half.h"
#include "sim/isa/lanewise.h"

namespace simtcheck::sim::isa {
namespace {

template <class T>
T from_value(AtomicValue value) {
  return from_cell<T>(static_cast<Cell<T>>(value));
}

template <class T, auto Op>
AtomicValue update(AtomicValue old, AtomicValue b, AtomicValue /*c*/) {
  return to_cell(static_cast<T>(Op(from_value<T>(old), from_value<T>(b))));
}

template <int Bytes>
constexpr AtomicValue kMask = ~AtomicValue{0} >> (128 - 8 * Bytes);

template <int Bytes>
AtomicValue exchange(AtomicValue /*old*/, AtomicValue b, AtomicValue /*c*/) {
  return b & kMask<Bytes>;
}

template <int Bytes>
AtomicValue compare_and_swap(AtomicValue old, AtomicValue b, AtomicValue c) {
  return (((old ^ b) & kMask<Bytes>) == 0 ? c : old) & kMask<Bytes>;
}

uint32_t increment(uint32_t old, uint32_t limit) { return old >= limit ? 0 : old + 1; }
uint32_t decrement(uint32_t old, uint32_t limit) { return old == 0 || old > limit ? limit : old - 1; }
template <class T>
T least(T a, T b) {
  return std::min(a, b);
}
template <class T>
T greatest(T a, T b) {
  return std::max(a, b);
}
template <class T>
T add_float(T old, T b) {
  return with_nan_rule(old + b, b, old);
}

// The adder beside global memory flushes f32 subnormals, and passes on an f64 NaN without quieting it. Shared memory's
// atomics run on the multiprocessor.
double add_unquieted(double old, double b) { return std::isnan(b) ? b : std::isnan(old) ? old : add_float(old, b); }
float add_flushing(float old, float b) { return flushed(add_float(flushed(old), flushed(b))); }

template <HalfOp Op, Type T>
uint32_t on_halves(uint32_t old, uint32_t b) {
  return half_arithmetic(old, b, 0, {Op, format_of(T), T == Type::f16x2 || T == Type::bf16x2});
}

struct Entry {
  std::string_view operation;
  TypeSet types;
  AtomicUpdate update;
};

template <HalfOp Op, Type T>
constexpr Entry half_entry(std::string_view operation) {
  return {operation, {T}, update<uint32_t, on_halves<Op, T>>};
}

using enum Type;
constexpr TypeSet kAny32{b32, u32, s32};
constexpr TypeSet kAny64{b64, u64, s64};

constexpr Entry kEntries[] = {
    {"add", {u32, s32}, update<uint32_t, std::plus{}>},
    {"add", {u64, s64}, update<uint64_t, std::plus{}>},
    {"add", {f32}, update<float, add_float<float>>},
    {"add", {f64}, update<double, add_float<double>>},
    {"and", kAny32, update<uint32_t, std::bit_and{}>},
    {"and", kAny64, update<uint64_t, std::bit_and{}>},
    {"or", kAny32, update<uint32_t, std::bit_or{}>},
    {"or", kAny64, update<uint64_t, std::bit_or{}>},
    {"xor", kAny32, update<uint32_t, std::bit_xor{}>},
    {"xor", kAny64, update<uint64_t, std::bit_xor{}>},
    {"inc", {u32}, update<uint32_t, increment>},
    {"dec", {u32}, update<uint32_t, decrement>},
    {"min", {u32}, update<uint32_t, least<uint32_t>>},
    {"min", {s32}, update<int32_t, least<int32_t>>},
    {"min", {u64}, update<uint64_t, least<uint64_t>>},
    {"min", {s64}, update<int64_t, least<int64_t>>},
    {"max", {u32}, update<uint32_t, greatest<uint32_t>>},
    {"max", {s32}, update<int32_t, greatest<int32_t>>},
    {"max", {u64}, update<uint64_t, greatest<uint64_t>>},
    {"max", {s64}, update<int64_t, greatest<int64_t>>},
    {"exch", kAny32, exchange<4>},
    {"exch", kAny64, exchange<8>},
    {"exch", {b128}, exchange<16>},
    {"cas", {b16}, compare_and_swap<2>},
    {"cas", kAny32, compare_and_swap<4>},
    {"cas", kAny64, compare_and_swap<8>},
    {"cas", {b128}, compare_and_swap<16>},
    half_entry<HalfOp::add, f16>("add"),
    half_entry<HalfOp::add, f16x2>("add"),
    half_entry<HalfOp::add, bf16>("add"),
    half_entry<HalfOp::add, bf16x2>("add"),
    half_entry<HalfOp::min, f16>("min"),
    half_entry<HalfOp::min, f16x2>("min"),
    half_entry<HalfOp::min, bf16>("min"),
    half_entry<HalfOp::min, bf16x2>("min"),
    half_entry<HalfOp::max, f16>("max"),
    half_entry<HalfOp::max, f16x2>("max"),
    half_entry<HalfOp::max, bf16>("max"),
    half_entry<HalfOp::max, bf16x2>("max"),
};

}  // namespace

AtomicUpdate atomic_update(const ptx::Statement& statement, ptx::Space space) {
  for (const std::string_view modifier : statement.modifiers) {
    const auto type = ptx::type_named(modifier);
    if (!type) continue;
    if (statement.has("add") && space == ptx::Space::global) {
      if (type == f32 && !statement.has("bulk")) return update<float, add_flushing>;
      if (type == f64) return update<double, add_unquieted>;
    }
    for (const Entry& entry : kEntries) {
      if (entry.types.contains(*type) && statement.has(entry.operation)) return entry.update;
    }
  }
  throw Refused(fmt::format("unsupported instruction {}: it has no such operation on that type", statement.opcode));
}

}  // namespace simtcheck::sim::isa
