# bumpfit_layer(NAME [ON layers...] [APART sources...] [WITHOUT sources...])
#
# Makes the static library bumpfit_NAME from the sources in the folder NAME, or in this folder if
# there is no such one. APART lists the sources that must be compiled on their own. A layer may
# include only itself and the layers below it, which the linker alone could not enforce for
# templates and inline functions.
function(bumpfit_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ON;APART;WITHOUT")
  set(folder ${CMAKE_CURRENT_SOURCE_DIR})
  if(IS_DIRECTORY ${folder}/${name})
    string(APPEND folder /${name})
  endif()
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*pp)
  list(REMOVE_ITEM files "" ${arg_WITHOUT})
  add_library(bumpfit_${name} STATIC ${files})
  set_target_properties(bumpfit_${name} PROPERTIES LINKER_LANGUAGE CXX)
  bumpfit_compile_as_one(bumpfit_${name} ${arg_APART})
  bumpfit_precompile_headers(bumpfit_${name})
  set_property(GLOBAL APPEND PROPERTY BUMPFIT_LAYERS bumpfit_${name})

  set(visible ${name})
  target_link_libraries(bumpfit_${name} PUBLIC bumpfit_options)
  foreach(below IN LISTS arg_ON)
    target_link_libraries(bumpfit_${name} PUBLIC bumpfit_${below})
    get_target_property(inherited bumpfit_${below} VISIBLE_LAYERS)
    list(APPEND visible ${inherited})
  endforeach()
  set_target_properties(bumpfit_${name} PROPERTIES VISIBLE_LAYERS "${visible}")
  list(JOIN visible "|" visible)
  foreach(file IN LISTS files)
    file(STRINGS ${file} lines REGEX "^#include \"(app|core|kernels)/")
    list(FILTER lines EXCLUDE REGEX "\"(core/)?(${visible})/")
    if(lines)
      message(SEND_ERROR "${file} reaches outside the layers below ${name}: ${lines}")
    endif()
  endforeach()
endfunction()

# Most of a source's compile time goes into the same few headers and templates, so the sources of a
# target are compiled as one. Their private names must therefore differ.
#
# bumpfit_compile_as_one(TARGET [sources to keep apart...])
function(bumpfit_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${BUMPFIT_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  set_property(SOURCE ${ARGN} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Parsing these headers takes three seconds, which is most of a small unit's time. The lowest layer
# parses them for all. A compiler cache could not keep units that use the result.
function(bumpfit_precompile_headers target)
  if(CMAKE_CXX_COMPILER_LAUNCHER)
    return()
  elseif(NOT target STREQUAL "bumpfit_base")
    target_precompile_headers(${target} REUSE_FROM bumpfit_base)
    return()
  endif()
  target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <filesystem> <functional> <map>
    <numeric> <random> <ranges> <span> <variant> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)
endfunction()

# bumpfit_compile_lightly(TARGET|SOURCE names...) is for code with no SIMD, whose speed matters little.
function(bumpfit_compile_lightly)
  if(NOT BUMPFIT_SANITIZE)
    set_property(${ARGV} APPEND PROPERTY COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)
  endif()
  set_property(${ARGV} APPEND PROPERTY COMPILE_DEFINITIONS BUMPFIT_PLAIN_INLINE)
endfunction()

# The preset `sanitize` uses -Og, which compiles twice as fast as -O1.
# bumpfit_keep_fast(TARGET|SOURCE names...) exempts the code where its tests spend their time.
function(bumpfit_keep_fast)
  if(BUMPFIT_SANITIZE)
    set_property(${ARGV} APPEND PROPERTY COMPILE_OPTIONS -O1)
    # GCC inlines nothing from a header that was precompiled with -Og.
    set_property(${ARGV} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    set_property(${ARGV} PROPERTY DISABLE_PRECOMPILE_HEADERS ON)
  endif()
endfunction()

# Highway includes these sources once for each instruction set.
function(bumpfit_simd_sources)
  # GCC interleaves independent chains of operations only if it is asked to schedule.
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" SCHEDULED)
  set_property(SOURCE ${arg_SCHEDULED} APPEND PROPERTY
    COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
  bumpfit_keep_fast(SOURCE ${arg_UNPARSED_ARGUMENTS} ${arg_SCHEDULED})
  bumpfit_sanitize_lightly(${arg_UNPARSED_ARGUMENTS} ${arg_SCHEDULED})
endfunction()

# bumpfit_sanitize_lightly(sources...) is for kernels, which take long to instrument.
function(bumpfit_sanitize_lightly)
  if(BUMPFIT_FUZZ)
    # No reader reaches these kernels, and Clang takes over a quarter of an hour to instrument them.
    set_property(SOURCE ${ARGV} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all)
  elseif(BUMPFIT_SANITIZE)
    # These checks pin every inlined vector to the stack, and one file then compiles for over ten
    # minutes. Memory accesses and arithmetic stay checked.
    set_property(SOURCE ${ARGV} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize-address-use-after-scope
      -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr)
  endif()
endfunction()
