#include "runtime/simd.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace fastnlg {
namespace {

const char* name_of(SimdLevel level) {
  return level == SimdLevel::avx2 ? "avx2" : level == SimdLevel::neon ? "neon" : "scalar";
}

SimdLevel best_level() {
#ifdef FASTNLG_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return SimdLevel::avx2;
#endif
#ifdef FASTNLG_NEON
  return SimdLevel::neon;
#else
  return SimdLevel::scalar;
#endif
}

SimdLevel chosen_level() {
  const char* variable = std::getenv("FASTNLG_SIMD");
  const std::string wanted = variable ? variable : "";
  if (wanted.empty() || wanted == name_of(best_level())) return best_level();
  if (wanted == "scalar") return SimdLevel::scalar;
  throw std::invalid_argument("FASTNLG_SIMD=" + wanted +
                              " is not available on this CPU; unset it, or set it to scalar");
}

}  // namespace

SimdLevel simd_level() {
  static const SimdLevel level = chosen_level();
  return level;
}

const char* simd_level_name() { return name_of(simd_level()); }

}  // namespace fastnlg
