add_library(bumpfit_kernels STATIC
  cpu/cpu_platform.cpp
  cpu/patch.cpp
  cpu/patch_grid.cpp
  cpu/ray_kernels.cpp
  cpu/simd_engine.cpp
  cpu/tile_kernel.cpp
  cuda/gpu_facts.cpp
  devices.cpp
  emulated/emulated_platform.cpp
  emulated/emulated_runtime.cpp
  emulated/shadow_memory.cpp
  gpu/cull_plan.cpp)
target_link_libraries(bumpfit_kernels PUBLIC bumpfit_core hwy::hwy)
# Lanes is a struct, which cannot hold a vector whose size is unknown at compile time.
target_compile_definitions(bumpfit_kernels PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)"
  BUMPFIT_HAS_CUDA=$<BOOL:${BUMPFIT_HAS_CUDA}>)

# GCC interleaves independent chains of operations only if asked to schedule.
set_source_files_properties(cpu/ray_kernels.cpp cpu/tile_kernel.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")

if(BUMPFIT_SANITIZE)
  # These checks pin every inlined vector to the stack, and one file then compiles for over ten
  # minutes. Memory accesses and arithmetic stay checked.
  set_property(SOURCE cpu/patch.cpp cpu/ray_kernels.cpp cpu/tile_kernel.cpp APPEND PROPERTY
    COMPILE_OPTIONS -fno-sanitize-address-use-after-scope
    -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr)
endif()

if(BUMPFIT_HAS_CUDA)
  target_sources(bumpfit_kernels PRIVATE cuda/cuda_platform.cu cuda/cuda_stream.cpp)
  # The static runtime looks for the driver only when it is first called.
  target_link_libraries(bumpfit_kernels PRIVATE CUDA::cudart_static)
endif()
