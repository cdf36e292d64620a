set(simd_sources cpu/level_kernels.cpp cpu/patch.cpp cpu/strip_kernels.cpp)
bumpfit_layer(kernels ON objective
  APART ${simd_sources} cpu/tile_kernel.cpp cpu/cpu_platform.cpp cuda/cuda_stream.cpp
  emulated/emulated_runtime.cpp)
bumpfit_compile_lightly(SOURCE emulated/emulated_runtime.cpp)
bumpfit_sanitize_lightly(emulated/emulated_runtime.cpp)
bumpfit_keep_fast(SOURCE emulated/shadow_memory.cpp)
bumpfit_simd_sources(${simd_sources} SCHEDULED cpu/tile_kernel.cpp)
target_compile_definitions(bumpfit_kernels PUBLIC BUMPFIT_HAS_CUDA=$<BOOL:${BUMPFIT_HAS_CUDA}>)

if(BUMPFIT_HAS_CUDA)
  target_sources(bumpfit_kernels PRIVATE cuda/cuda_platform.cu)
  # The static runtime looks for the driver only when it is first called.
  target_link_libraries(bumpfit_kernels PRIVATE CUDA::cudart_static)
else()
  set_source_files_properties(cuda/cuda_stream.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
