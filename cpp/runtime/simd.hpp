#pragma once

// Everything is compiled for the baseline CPU. A function that needs more is marked FASTNLG_AVX2,
// sits inside #ifdef FASTNLG_AVX2, and is called only when simd_level() allows it. A per-file
// -mavx2 would leak into the inline functions that files share.
#if defined(__x86_64__) && defined(__GNUC__)
#define FASTNLG_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#endif

// Every arm64 CPU has NEON, so its code needs no mark.
#ifdef __aarch64__
#define FASTNLG_NEON
#endif

namespace fastnlg {

enum class SimdLevel { scalar, avx2, neon };

// The best level of this CPU, or the one that FASTNLG_SIMD names. Chosen at first use.
SimdLevel simd_level();

const char* simd_level_name();

}  // namespace fastnlg
