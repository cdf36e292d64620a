# Sets BUMPFIT_HAS_CUDA, and with it the CUDA language and its options.
set(BUMPFIT_HAS_CUDA OFF)
if(BUMPFIT_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT BUMPFIT_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Building without CUDA")
  return()
endif()

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
if(NOT nvcc_version MATCHES "release ([0-9]+)" OR CMAKE_MATCH_1 LESS 12)
  message(WARNING "Building without CUDA: C++20 needs nvcc 12 or later")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES OFF)
endif()
if(CMAKE_CUDA_ARCHITECTURES STREQUAL "OFF")
  # One PTX serves all, which halves the compile time. Code for 8.6 also runs on 8.9, and GPUs that
  # this nvcc does not know compile the PTX.
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known_codes)
  string(REGEX MATCHALL "sm_[0-9]+" codes "${known_codes}")
  if(BUMPFIT_ALL_TARGETS)
    set(wanted "75|80|86|90|100|120")
  else()
    # With no card present this finds nothing, and leaves only the PTX.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
      OUTPUT_VARIABLE cards ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
    string(JOIN "|" wanted none ${cards})
    string(REPLACE "." "" wanted ${wanted})
  endif()
  list(FILTER codes INCLUDE REGEX "^sm_(${wanted})$")
  list(FILTER codes EXCLUDE REGEX "^sm_([56].|7[0-2])$")
  string(JOIN "," codes ${codes} compute_75)
  message(STATUS "Building GPU code for ${codes}")
  set(cuda_targets -arch=compute_75 -code=${codes})
endif()
# This level is only that of the host's code, which does no more than launch kernels.
set(CMAKE_CUDA_FLAGS_RELEASE "-O1 -DNDEBUG" CACHE STRING "")
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(BUMPFIT_HAS_CUDA ON)

# CMake 3.25.1 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)

# Floats divide and take roots to 2 ulp. Nothing is fused, as in CompileOptions.cmake.
set(cuda_options ${cuda_targets} --fmad=false --ftz=true --prec-div=false --prec-sqrt=false
  --expt-relaxed-constexpr -Xfatbin=-compress-all --Werror=cross-execution-space-call
  -Xptxas=--warn-on-spills -Xcompiler=-ffp-contract=off,-Wall,-Wextra)
if(BUMPFIT_ALL_TARGETS AND BUMPFIT_BUILD_TESTS)
  list(APPEND cuda_options -lineinfo)  # The GPU pack's sanitizer then names the lines.
endif()
if(BUMPFIT_WARNINGS_AS_ERRORS)
  list(APPEND cuda_options --Werror=all-warnings -Xptxas=--warning-as-error)
endif()
target_compile_options(bumpfit_options INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
