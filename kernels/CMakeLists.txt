add_library(bumpfit_kernels STATIC
  cpu/simd_engine.cpp
  cpu/tile_kernel.cpp
  devices.cpp)
target_link_libraries(bumpfit_kernels PUBLIC bumpfit_core hwy::hwy)
# Lanes is a struct, which cannot hold a vector whose size is unknown at compile time.
target_compile_definitions(bumpfit_kernels PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
