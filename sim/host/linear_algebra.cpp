#include "sim/host/linear_algebra.h"

#include <Eigen/Core>
#include <cstring>

namespace simtcheck::sim::host {
namespace {

using Plane = Eigen::MatrixXd;
using Pair = std::array<double, 2>;

// Real numbers have an empty imaginary plane.
struct Values {
  Plane real;
  Plane imaginary;
};

template <class Visit>
auto with_type(Number::Type type, const Visit& visit) {
  using enum Number::Type;
  if (type == f16) return visit(Eigen::half{});
  if (type == bf16) return visit(Eigen::bfloat16{});
  if (type == s8) return visit(int8_t{});
  if (type == s32) return visit(int32_t{});
  return type == f32 ? visit(float{}) : visit(double{});
}

double decode(Number::Type type, const std::byte* bytes) {
  return with_type(type, [&](auto value) {
    std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
    return static_cast<double>(value);
  });
}

void encode(Number::Type type, double value, std::byte* bytes) {
  with_type(type, [&]<class T>(T rounded) {
    if constexpr (std::is_integral_v<T>) {
      rounded = static_cast<T>(std::llrint(value));
    } else {
      rounded = static_cast<T>(value);
    }
    std::memcpy(bytes, &rounded, sizeof rounded);
  });
}

// Visits the elements in stretches that lie side by side, so that padding is never touched.
// `visit` takes an address, the first element's row and column, and the count, which goes down a column.
template <class Visit>
void each_stretch(const Matrix& matrix, const Visit& visit) {
  const int64_t length = matrix.row_step == 1 ? matrix.rows : 1;
  for (int64_t column = 0; column < matrix.columns; ++column) {
    for (int64_t row = 0; row < matrix.rows; row += length)
      visit(matrix.address + (row * matrix.row_step + column * matrix.column_step) * matrix.number.size(), row, column,
            length);
  }
}

Values load(AddressSpace& device, const Matrix& matrix) {
  if (matrix.row_step != 1 && matrix.column_step == 1) {
    const Values turned = load(device, matrix.transposed());
    return {turned.real.transpose(), turned.imaginary.transpose()};
  }
  const Number number = matrix.number;
  Values values{Plane(matrix.rows, matrix.columns), number.is_complex ? Plane(matrix.rows, matrix.columns) : Plane()};
  std::vector<std::byte> bytes;
  each_stretch(matrix, [&](uint64_t address, int64_t row, int64_t column, int64_t length) {
    bytes.resize(length * number.size());
    device.read(address, bytes);
    for (int64_t i = 0; i < length; ++i) {
      const std::byte* element = &bytes[i * number.size()];
      values.real(row + i, column) = decode(number.type, element);
      if (number.is_complex) values.imaginary(row + i, column) = decode(number.type, element + number.real().size());
    }
  });
  if (matrix.is_conjugated) values.imaginary *= -1;
  return values;
}

void store(AddressSpace& device, const Matrix& matrix, const Values& values) {
  const Number number = matrix.number;
  std::vector<std::byte> bytes;
  each_stretch(matrix, [&](uint64_t address, int64_t row, int64_t column, int64_t length) {
    bytes.resize(length * number.size());
    for (int64_t i = 0; i < length; ++i) {
      std::byte* element = &bytes[i * number.size()];
      encode(number.type, values.real(row + i, column), element);
      if (number.is_complex) encode(number.type, values.imaginary(row + i, column), element + number.real().size());
    }
    device.write(address, bytes);
  });
}

class HostBytes final : public AddressSpace {
 public:
  void read(uint64_t address, std::span<std::byte> bytes) override {
    std::memcpy(bytes.data(), pointer_to(address), bytes.size());
  }
  void write(uint64_t address, std::span<const std::byte> bytes) override {
    std::memcpy(pointer_to(address), bytes.data(), bytes.size());
  }
};

Pair value_of(AddressSpace& memory, const Scalar& scalar) {
  if (scalar.value) return *scalar.value;
  const Values one = load(memory, scalar.place);
  return {one.real(0), one.imaginary.size() != 0 ? one.imaginary(0) : 0};
}

Values zeros(const Matrix& like) {
  const Plane plane = Plane::Zero(like.rows, like.columns);
  return {plane, like.number.is_complex ? plane : Plane()};
}

void add(Values& sum, Pair factor, const Values& term) {
  sum.real += factor[0] * term.real;
  if (term.imaginary.size() == 0) return;
  sum.imaginary += factor[0] * term.imaginary;
  if (factor[1] == 0) return;
  sum.real -= factor[1] * term.imaginary;
  sum.imaginary += factor[1] * term.real;
}

void add(Values& sum, Pair factor, AddressSpace& device, const Matrix& term) {
  if (factor != Pair{}) add(sum, factor, load(device, term));
}

Plane times(const Plane& a, const Plane& b) { return a * b; }

Values product(const Values& a, const Values& b) {
  if (a.imaginary.size() == 0) return {times(a.real, b.real)};
  return {times(a.real, b.real) - times(a.imaginary, b.imaginary),
          times(a.real, b.imaginary) + times(a.imaginary, b.real)};
}

Matrix member(AddressSpace& device, const Batched& batch, int64_t index) {
  Matrix matrix = batch.first;
  if (batch.is_listed) {
    device.read(matrix.address + index * sizeof(uint64_t), std::as_writable_bytes(std::span(&matrix.address, 1)));
  } else {
    matrix.address += index * batch.step * matrix.number.size();
  }
  return matrix;
}

template <class Write>
void deliver(AddressSpace& device, const Result& result, const Write& write) {
  HostBytes host;
  write(result.is_on_host ? host : device);
}

}  // namespace

uint64_t Number::size() const {
  return with_type(type, [](auto value) { return sizeof value; }) * (is_complex ? 2 : 1);
}

Scalar Scalar::on_host(const void* value, Number number) {
  HostBytes host;
  return {{}, value_of(host, {{address_of(value), number}})};
}

ComputeWork multiply(const Scalar& alpha, const Batched& a, const Batched& b, const Scalar& beta, const Batched& c,
                     int64_t count) {
  return {[=](AddressSpace& device) {
    const Pair factor = value_of(device, alpha);
    for (int64_t i = 0; i < count; ++i) {
      const Matrix to = member(device, c, i);
      Values sum = zeros(to);
      add(sum, value_of(device, beta), device, to);
      if (factor != Pair{} && a.first.columns != 0)
        add(sum, factor, product(load(device, member(device, a, i)), load(device, member(device, b, i))));
      store(device, to, sum);
    }
  }};
}

ComputeWork combine(const Scalar& alpha, const Matrix& a, const Scalar& beta, const Matrix& b, const Matrix& c) {
  return {[=](AddressSpace& device) {
    Values sum = zeros(c);
    add(sum, value_of(device, alpha), device, a);
    add(sum, value_of(device, beta), device, b);
    store(device, c, sum);
  }};
}

ComputeWork exchange(const Matrix& x, const Matrix& y) {
  return {[=](AddressSpace& device) {
    const Values first = load(device, x);
    store(device, x, load(device, y));
    store(device, y, first);
  }};
}

ComputeWork rotate(const Matrix& x, const Matrix& y, const Scalar& cosine, const Scalar& sine) {
  return {[=](AddressSpace& device) {
    const Pair c = value_of(device, cosine);
    const Pair s = value_of(device, sine);
    Values new_x = zeros(x);
    Values new_y = zeros(y);
    add(new_x, c, device, x);
    add(new_x, s, device, y);
    add(new_y, c, device, y);
    add(new_y, {-s[0], s[1]}, device, x);
    store(device, x, new_x);
    store(device, y, new_y);
  }};
}

ComputeWork dot(const Matrix& x, const Matrix& y, const Result& result) {
  return {[=](AddressSpace& device) {
    const Values sum = x.rows > 0 ? product(load(device, x.transposed()), load(device, y)) : zeros(result.place);
    deliver(device, result, [&](AddressSpace& memory) { store(memory, result.place, sum); });
  }};
}

ComputeWork measure(Measure what, const Matrix& x, const Result& result) {
  return {[=](AddressSpace& device) {
    const Values values = load(device, x);
    Plane sizes = values.real.cwiseAbs();
    if (x.number.is_complex) sizes += values.imaginary.cwiseAbs();
    const std::span all(sizes.data(), sizes.size());
    deliver(device, result, [&](AddressSpace& memory) {
      if (what == Measure::length || what == Measure::sum_of_sizes) {
        const auto length = [](const Plane& plane) { return plane.size() != 0 ? plane.stableNorm() : 0; };
        const double total =
            what == Measure::length ? std::hypot(length(values.real), length(values.imaginary)) : sizes.sum();
        return store(memory, result.place, {Plane::Constant(1, 1, total)});
      }
      const auto found =
          what == Measure::position_of_largest ? std::ranges::max_element(all) : std::ranges::min_element(all);
      const int64_t position = all.empty() ? 0 : found - all.begin() + 1;
      memory.write(result.place.address, std::as_bytes(std::span(&position, 1)).first(result.place.number.size()));
    });
  }};
}

}  // namespace simtcheck::sim::host
