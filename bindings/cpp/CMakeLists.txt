# bumpfit::core. It is shared and exports only what include/ declares, so that a program that uses it
# needs none of our dependencies' headers.
add_library(bumpfit_library SHARED height_field.cpp primitives.cpp)
add_library(bumpfit::core ALIAS bumpfit_library)
set_target_properties(bumpfit_library PROPERTIES
  OUTPUT_NAME bumpfit EXPORT_NAME core VERSION ${PROJECT_VERSION}
  SOVERSION 0.1)  # Programs that were linked with any release must go on finding it.
target_include_directories(bumpfit_library INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(bumpfit_library INTERFACE cxx_std_17)
target_link_libraries(bumpfit_library PRIVATE bumpfit_kernels)
target_link_options(bumpfit_library PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
bumpfit_compile_as_one(bumpfit_library)

# Built here too, so that it meets the project's warnings.
add_executable(bumpfit_example EXCLUDE_FROM_ALL example/fit_slopes.cpp)
target_link_libraries(bumpfit_example PRIVATE bumpfit::core bumpfit_options)
