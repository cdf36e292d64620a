# Sets BUMPFIT_DISABLED_SIMD to the instruction sets that Highway leaves out.
include(CheckCXXSourceRuns)

# Lanes is a struct, which cannot hold a vector whose size is unknown at compile time. A CPU with
# SSSE3 but not SSE4 is too rare to pay for in build time.
set(BUMPFIT_DISABLED_SIMD "HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV|HWY_SSSE3")
if(BUMPFIT_ALL_TARGETS OR CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
endif()

# AVX2 and plain code always stay, so the program still runs on any other machine.
check_cxx_source_runs([[int main() { return !__builtin_cpu_supports("avx2"); }]] CPU_HAS_AVX2)
check_cxx_source_runs([[int main() { return !__builtin_cpu_supports("avx512f"); }]] CPU_HAS_AVX512)
if(CPU_HAS_AVX2)
  string(APPEND BUMPFIT_DISABLED_SIMD "|HWY_SSE4")
endif()
if(NOT CPU_HAS_AVX512)
  string(APPEND BUMPFIT_DISABLED_SIMD "|HWY_AVX3")
endif()
