add_library(bumpfit_kernels STATIC
  cpu/cpu_engine.cpp
  cpu/cpu_platform.cpp
  cpu/lattice_sweeper.cpp
  cpu/level.cpp
  cpu/level_kernels.cpp
  cpu/patch.cpp
  cpu/patch_grid.cpp
  cpu/ray_bundle.cpp
  cpu/ray_kernels.cpp
  cpu/simd_executor.cpp
  cpu/strip_kernels.cpp
  cpu/tile_kernel.cpp
  cpu/tree_sweeper.cpp
  cuda/gpu_facts.cpp
  devices.cpp
  emulated/emulated_platform.cpp
  emulated/emulated_runtime.cpp
  emulated/shadow_memory.cpp
  gpu/cull_plan.cpp)
target_link_libraries(bumpfit_kernels PUBLIC bumpfit_core)
target_compile_definitions(bumpfit_kernels PUBLIC BUMPFIT_HAS_CUDA=$<BOOL:${BUMPFIT_HAS_CUDA}>)

# Highway includes these once for each instruction set.
set(simd_sources cpu/level_kernels.cpp cpu/patch.cpp cpu/ray_kernels.cpp cpu/strip_kernels.cpp
  cpu/tile_kernel.cpp)
bumpfit_compile_by_folder(bumpfit_kernels ${simd_sources} cpu/cpu_platform.cpp)

# GCC interleaves independent chains of operations only if asked to schedule.
set_source_files_properties(cpu/ray_kernels.cpp cpu/tile_kernel.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")

if(BUMPFIT_SANITIZE)
  # These checks pin every inlined vector to the stack, and one file then compiles for over ten
  # minutes. Memory accesses and arithmetic stay checked.
  set_property(SOURCE ${simd_sources} APPEND PROPERTY
    COMPILE_OPTIONS -fno-sanitize-address-use-after-scope
    -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr)
endif()

if(BUMPFIT_HAS_CUDA)
  target_sources(bumpfit_kernels PRIVATE cuda/cuda_platform.cu cuda/cuda_stream.cpp)
  # The static runtime looks for the driver only when it is first called.
  target_link_libraries(bumpfit_kernels PRIVATE CUDA::cudart_static)
endif()
