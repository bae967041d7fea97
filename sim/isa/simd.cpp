#include "sim/isa/simd.h"

#include <fmt/format.h>

#include <cstdlib>
#include <string_view>

#include "sim/base/refused.h"

namespace simtcheck::sim {
namespace {

Simd widest_available() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return Simd::portable;
  }
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return avx512 ? Simd::avx512 : Simd::avx2;
#else
  return Simd::portable;
#endif
}

Simd level_named(std::string_view name) {
  if (name == "portable") return Simd::portable;
  if (name == "avx2") return Simd::avx2;
  if (name == "avx512") return Simd::avx512;
  throw Refused(fmt::format("SIMTCHECK_SIMD is '{}'; it must be portable, avx2 or avx512", name));
}

Simd choose_level() {
  const char* name = std::getenv("SIMTCHECK_SIMD");
  if (name == nullptr || *name == '\0') return widest_available();
  const Simd level = level_named(name);
  if (level > widest_available()) throw Refused(fmt::format("SIMTCHECK_SIMD is {}, which this processor lacks", name));
  return level;
}

}  // namespace

Simd simd_level() {
  static const Simd level = choose_level();
  return level;
}

}  // namespace simtcheck::sim
