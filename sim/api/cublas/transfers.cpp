// Copies of vectors and matrices between the host and the device.
#include "sim/api/cublas/cublas.h"
#include "sim/host/copies.h"

namespace simtcheck::sim::api::cublas {
namespace {

using enum host::Direction;
using host::Mode;

struct Transfer {
  int matrix(int64_t rows, int64_t columns, int64_t size, const void* from, int64_t from_leading, void* to,
             int64_t to_leading) const {
    return serve(function, [&] {
      require(rows >= 0 && columns >= 0 && size > 0 && from_leading > 0 && to_leading > 0);
      const host::Extent extent{static_cast<uint64_t>(rows * size), static_cast<uint64_t>(columns)};
      const auto place = [&](const void* memory, int64_t leading) {
        return host::Place{address_of(memory), static_cast<uint64_t>(leading * size), extent.width, extent.height};
      };
      host::copy(caller(),
                 host::copy_work(process(), {place(to, to_leading), place(from, from_leading), extent, direction}),
                 mode, handle_of(on));
    });
  }

  int vector(int64_t count, int64_t size, const void* from, int64_t from_step, void* to, int64_t to_step) const {
    if (from_step == 1 && to_step == 1 && count > 0) return matrix(count, 1, size, from, count, to, count);
    return matrix(1, count, size, from, from_step, to, to_step);
  }

  const char* function;
  host::Direction direction;
  Mode mode = Mode::sync;
  void* on = nullptr;
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TRANSFERS(verb, direction, Int, suffix)                                                                       \
  SIMTCHECK_EXPORT int cublas##verb##Vector##suffix(Int n, Int size, const void* x, Int incx, void* y, Int incy) {    \
    return Transfer{__func__, direction}.vector(n, size, x, incx, y, incy);                                           \
  }                                                                                                                   \
  SIMTCHECK_EXPORT int cublas##verb##VectorAsync##suffix(Int n, Int size, const void* x, Int incx, void* y, Int incy, \
                                                         void* on) {                                                  \
    return Transfer{__func__, direction, Mode::async, on}.vector(n, size, x, incx, y, incy);                          \
  }                                                                                                                   \
  SIMTCHECK_EXPORT int cublas##verb##Matrix##suffix(Int m, Int n, Int size, const void* a, Int lda, void* b,          \
                                                    Int ldb) {                                                        \
    return Transfer{__func__, direction}.matrix(m, n, size, a, lda, b, ldb);                                          \
  }                                                                                                                   \
  SIMTCHECK_EXPORT int cublas##verb##MatrixAsync##suffix(Int m, Int n, Int size, const void* a, Int lda, void* b,     \
                                                         Int ldb, void* on) {                                         \
    return Transfer{__func__, direction, Mode::async, on}.matrix(m, n, size, a, lda, b, ldb);                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
TRANSFERS(Set, host_to_device, int, )
TRANSFERS(Set, host_to_device, int64_t, _64)
TRANSFERS(Get, device_to_host, int, )
TRANSFERS(Get, device_to_host, int64_t, _64)

}  // namespace simtcheck::sim::api::cublas
