find_package(doctest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp support/*.cpp)
list(FILTER sources EXCLUDE REGEX ^cuda/)
add_executable(bumpfit_tests ${sources})
target_link_libraries(bumpfit_tests PRIVATE bumpfit_check bumpfit_io bumpfit::core doctest::doctest
  JPEG::JPEG PNG::PNG ZLIB::ZLIB ${ZIP_LIBRARY})
target_include_directories(bumpfit_tests SYSTEM PRIVATE ${ZIP_INCLUDE_DIR})
target_compile_definitions(bumpfit_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  BUMPFIT_PLAIN_INLINE
  BUMPFIT_IS_SANITIZED=$<BOOL:${BUMPFIT_SANITIZE}>
  BUMPFIT_HAS_GDAL=$<BOOL:${GDAL_FOUND}>
  BUMPFIT_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures"
  BUMPFIT_MAN_PAGE="${PROJECT_BINARY_DIR}/bumpfit.1"
  BUMPFIT_PACKAGING="${PROJECT_SOURCE_DIR}/packaging")
bumpfit_compile_as_one(bumpfit_tests support/main.cpp)
# The work is in the libraries; optimizing the tests themselves only slows the build.
target_compile_options(bumpfit_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
# The linker keeps the first copy of an inline function, which must be the library's and not ours.
get_property(layers GLOBAL PROPERTY BUMPFIT_LAYERS)
list(TRANSFORM layers REPLACE .+ "$<TARGET_FILE:\\0>")
target_link_options(bumpfit_tests PRIVATE LINKER:--whole-archive ${layers} LINKER:--no-whole-archive)
if(BUMPFIT_SANITIZE)
  # The tests' own code keeps only the checks of memory, as the others double its compile time.
  # Options of a linked target come last, and so win.
  add_library(bumpfit_test_options INTERFACE)
  target_compile_options(bumpfit_test_options INTERFACE
    -fno-sanitize=undefined,float-cast-overflow -fno-sanitize-address-use-after-scope)
  target_link_libraries(bumpfit_tests PRIVATE bumpfit_test_options)
endif()
add_dependencies(bumpfit_tests bumpfit)

add_test(NAME device.cuda-emulated
  COMMAND bumpfit_tests --test-suite=device --device=cuda-emulated)
add_test(NAME device.cpu COMMAND bumpfit_tests --test-suite=device --device=cpu)
add_test(NAME device.cuda COMMAND bumpfit_tests --test-suite=device --device=cuda)
set_tests_properties(device.cuda PROPERTIES SKIP_RETURN_CODE 77)
# The host's tests take the longest, so their folders run side by side.
list(FILTER sources INCLUDE REGEX _test.cpp$)
list(TRANSFORM sources REPLACE /.* "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  add_test(NAME host.${folder}
    COMMAND bumpfit_tests --test-suite-exclude=device --source-file=*tests/${folder}/*)
endforeach()

# This one links a stand-in for the CUDA runtime, so it needs a program of its own.
if(BUMPFIT_HAS_CUDA)
  add_executable(bumpfit_cuda_test cuda/current_gpu_test.cpp
    ../kernels/cuda/cuda_stream.cpp ../kernels/cuda/gpu_facts.cpp)
  target_include_directories(bumpfit_cuda_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(bumpfit_cuda_test PRIVATE bumpfit_options fmt::fmt)
  target_compile_options(bumpfit_cuda_test PRIVATE -O0)
  add_test(NAME cuda.current-gpu COMMAND bumpfit_cuda_test)
endif()

if(BUMPFIT_FUZZ)
  add_executable(bumpfit_fuzz fuzz/fuzz_readers.cpp)
  target_link_options(bumpfit_fuzz PRIVATE -fsanitize=fuzzer)
else()
  # Compiled, so that it keeps up with the readers.
  add_library(bumpfit_fuzz OBJECT fuzz/fuzz_readers.cpp)
endif()
target_link_libraries(bumpfit_fuzz PRIVATE bumpfit_io)
target_compile_definitions(bumpfit_fuzz PRIVATE XXH_INLINE_ALL)
target_include_directories(bumpfit_fuzz SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${ZIP_INCLUDE_DIR})
