add_executable(bumpfit
  bench_command.cpp
  console.cpp
  design_command.cpp
  gradcheck_command.cpp
  init_command.cpp
  main.cpp
  options.cpp
  setup.cpp)
target_link_libraries(bumpfit PRIVATE bumpfit_kernels CLI11::CLI11)

# `bumpfit init` looks for its example here, relative to the program.
configure_file(${PROJECT_SOURCE_DIR}/assets/island.png
  ${PROJECT_BINARY_DIR}/share/bumpfit/assets/island.png COPYONLY)
