# Settings that every target of the project shares.
add_library(bumpfit_options INTERFACE)
target_include_directories(bumpfit_options INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/bindings/cpp/include)
target_compile_definitions(bumpfit_options INTERFACE BUMPFIT_VERSION="${PROJECT_VERSION}")

set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough -Wformat=2 -Wno-psabi)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises these falsely where a literal goes into a std::string.
  list(APPEND warnings -Wno-restrict -Wno-stringop-overflow)
endif()
if(BUMPFIT_WARNINGS_AS_ERRORS)
  list(APPEND warnings -Werror)
endif()
# Under max and min a winner is found again by comparing floats, so the compiler must not fuse
# a multiplication and an addition in one place and not in another.
target_compile_options(bumpfit_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${warnings};-ffp-contract=off;-fno-math-errno>")
# GCC collects its garbage less often with 512 MB to itself, and compiles a twentieth faster.
target_compile_options(bumpfit_options INTERFACE
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=524288>)

if(BUMPFIT_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(bumpfit_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-fno-omit-frame-pointer>")
  target_compile_definitions(bumpfit_options INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:_GLIBCXX_ASSERTIONS>)
  target_link_options(bumpfit_options INTERFACE ${sanitizers})
endif()
if(BUMPFIT_FUZZ)
  target_compile_options(bumpfit_options INTERFACE -fsanitize=fuzzer-no-link)
endif()
