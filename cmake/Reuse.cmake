# pip builds in a folder of its own. If BUMPFIT_REUSE was made with the same settings, pip brings
# that up to date and links its layers, so that it compiles only the Python module.
set(BUMPFIT_REUSE ${PROJECT_SOURCE_DIR}/build/release CACHE PATH "The build that pip may reuse")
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
if(NOT SKBUILD OR NOT EXISTS ${BUMPFIT_REUSE}/settings.txt)
  return()
endif()
file(READ ${BUMPFIT_REUSE}/settings.txt offered_settings)
if(NOT offered_settings STREQUAL build_settings)
  return()
endif()
message(STATUS "Reusing ${BUMPFIT_REUSE}")
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BUMPFIT_REUSE} --target bumpfit
  COMMAND_ERROR_IS_FATAL ANY)
find_package(CUDAToolkit QUIET)
include(${BUMPFIT_REUSE}/layers.cmake)
set(BUMPFIT_BUILT_IN ${BUMPFIT_REUSE})
