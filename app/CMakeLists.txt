file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_executable(bumpfit ${sources})
target_link_libraries(bumpfit PRIVATE bumpfit_check bumpfit_io CLI11::CLI11)
bumpfit_compile_as_one(bumpfit options.cpp)
bumpfit_compile_lightly(TARGET bumpfit)
# CLI11 takes three times as long to compile if it is optimized.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)

# `bumpfit init` and the tests look for the examples here, relative to the program.
file(GLOB examples RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/assets/* ${PROJECT_SOURCE_DIR}/configs/*)
foreach(example IN LISTS examples)
  configure_file(${PROJECT_SOURCE_DIR}/${example}
    ${PROJECT_BINARY_DIR}/share/bumpfit/${example} COPYONLY)
endforeach()
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(schema ${PROJECT_BINARY_DIR}/share/bumpfit/config.schema.json)
  set(page ${PROJECT_BINARY_DIR}/bumpfit.1)
  set(frame ${PROJECT_SOURCE_DIR}/packaging/bumpfit.1)
  set_property(TARGET bumpfit APPEND PROPERTY LINK_DEPENDS ${frame})
  add_custom_command(TARGET bumpfit POST_BUILD COMMAND bumpfit --schema > ${schema}
    COMMAND bumpfit --roff | sed "/^.SH COMMANDS/r /dev/stdin" ${frame} > ${page}
    BYPRODUCTS ${schema} ${page} VERBATIM)
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
