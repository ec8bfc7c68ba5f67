#include "runtime/simd.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace fastnlg {
namespace {

SimdLevel best_level() {
#ifdef FASTNLG_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return SimdLevel::avx2;
#endif
  return SimdLevel::scalar;
}

SimdLevel chosen_level() {
  const char* variable = std::getenv("FASTNLG_SIMD");
  const std::string wanted = variable ? variable : "";
  if (wanted.empty()) return best_level();
  if (wanted == "scalar") return SimdLevel::scalar;
  if (wanted == "avx2" && best_level() == SimdLevel::avx2) return SimdLevel::avx2;
  throw std::invalid_argument("FASTNLG_SIMD=" + wanted +
                              " is not available on this CPU; unset it, or set it to scalar");
}

}  // namespace

SimdLevel simd_level() {
  static const SimdLevel level = chosen_level();
  return level;
}

const char* simd_level_name() { return simd_level() == SimdLevel::avx2 ? "avx2" : "scalar"; }

}  // namespace fastnlg
