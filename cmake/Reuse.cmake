# pip builds in a folder of its own. If build/release was made with the same settings, pip brings
# that up to date and links its layers, so that it compiles only the Python module.
string(JOIN "\n" build_settings ${PROJECT_SOURCE_DIR} ${CMAKE_CXX_COMPILER_ID}
  ${CMAKE_CXX_COMPILER_VERSION} "${CMAKE_BUILD_TYPE}" "${CMAKE_CXX_FLAGS}" ${BUMPFIT_CUDA}
  ${BUMPFIT_GDAL} ${BUMPFIT_ALL_TARGETS} ${BUMPFIT_SANITIZE} "$ENV{CUDAARCHS}" "$ENV{CONDA_PREFIX}")

# Offers this build's layers and program to pip.
function(bumpfit_offer_build)
  get_property(layers GLOBAL PROPERTY BUMPFIT_LAYERS)
  export(TARGETS bumpfit bumpfit_options ${layers} FILE layers.cmake)
  file(WRITE ${PROJECT_BINARY_DIR}/settings.txt "${build_settings}")
endfunction()

# This folder holds the program and its examples.
set(BUMPFIT_BUILT_IN ${PROJECT_BINARY_DIR})
set(release ${PROJECT_SOURCE_DIR}/build/release)
if(NOT SKBUILD OR NOT EXISTS ${release}/settings.txt)
  return()
endif()
file(READ ${release}/settings.txt release_settings)
if(NOT release_settings STREQUAL build_settings)
  return()
endif()
message(STATUS "Reusing ${release}")
execute_process(COMMAND ${CMAKE_COMMAND} --build ${release} --target bumpfit
  COMMAND_ERROR_IS_FATAL ANY)
find_package(CUDAToolkit QUIET)
include(${release}/layers.cmake)
set(BUMPFIT_BUILT_IN ${release})
