# The package `bumpfit`: the native module _core, the Python sources, and the program.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
# pip sets this variable for a wheel that is to serve later Pythons too.
if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()

# The C++ library stays shared, as a static one clashes with the frameworks' under some orders of
# import. The static CUDA runtime stays hidden, as they bring their own.
nanobind_add_module(_core ${abi} NB_DOMAIN bumpfit NB_SUPPRESS_WARNINGS field.cpp job.cpp module.cpp)
target_link_libraries(_core PRIVATE bumpfit_io)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
target_sources(_core PRIVATE caustic.cpp layer.cpp)
bumpfit_compile_as_one(_core)

if(SKBUILD)
  add_dependencies(_core bumpfit)
  install(TARGETS _core DESTINATION bumpfit)
  install(PROGRAMS $<TARGET_FILE:bumpfit> DESTINATION bumpfit/bin)
  install(DIRECTORY ${BUMPFIT_BUILT_IN}/share DESTINATION bumpfit)
  # The manual looks for the examples in the prefix that has the command.
  install(DIRECTORY ${BUMPFIT_BUILT_IN}/share DESTINATION ${SKBUILD_DATA_DIR})
  return()
endif()

# The same package, laid out in the build folder for the tests.
set(package ${PROJECT_BINARY_DIR}/python/bumpfit)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS bumpfit/*.py bumpfit/*.pyi bumpfit/py.typed)
foreach(source IN LISTS sources CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
