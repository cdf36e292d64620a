# bumpfit_registry(LAYER WORD HEADER name:Class...) makes core/LAYER/registry.hpp, which has
# for_each_WORD(). Each class is in HEADER, with its name in place of the %.
function(bumpfit_registry layer word pattern)
  foreach(entry IN LISTS ARGN)
    string(REGEX MATCH "(.+):(.+)" entry ${entry})
    string(REPLACE % ${CMAKE_MATCH_1} header ${pattern})
    string(APPEND includes "#include \"core/${layer}/${header}\"\n")
    string(APPEND calls "  use(static_cast<const ${CMAKE_MATCH_2}*>(nullptr));\n")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/core/registry.hpp.in
    ${PROJECT_BINARY_DIR}/core/${layer}/registry.hpp @ONLY)
  target_include_directories(bumpfit_${layer} PUBLIC ${PROJECT_BINARY_DIR})
endfunction()

# The layers, from the bottom up. docs/architecture.md says what each is for.
bumpfit_layer(base)
target_link_libraries(bumpfit_base PUBLIC fmt::fmt hwy::hwy nlohmann_json::nlohmann_json TBB::tbb)
target_compile_definitions(bumpfit_base PUBLIC "HWY_DISABLED_TARGETS=(${BUMPFIT_DISABLED_SIMD})")

bumpfit_layer(geometry ON base APART geometry/cylinder.cpp)
target_include_directories(bumpfit_geometry SYSTEM PRIVATE ${NANOFLANN_INCLUDE_DIR})
target_link_libraries(bumpfit_geometry PRIVATE Eigen3::Eigen)

bumpfit_keep_fast(TARGET bumpfit_geometry)
bumpfit_keep_fast(SOURCE field/gaussian_sum.cpp growth/proxy_sum.cpp io/preview/canvas.cpp
  io/preview/map_panel.cpp)

bumpfit_layer(optimize ON base)

bumpfit_layer(field ON geometry optimize APART field/gaussian_sum.cpp)
target_link_libraries(bumpfit_field PRIVATE muparser::muparser)

bumpfit_layer(growth ON field APART growth/proxy_sum.cpp)
target_link_libraries(bumpfit_growth PRIVATE Eigen3::Eigen)

bumpfit_layer(optics ON geometry APART optics/facet_lanes.cpp optics/lattice_lanes.cpp)
bumpfit_simd_sources(SCHEDULED optics/facet_lanes.cpp optics/lattice_lanes.cpp)
# A config gets the first source of light whose kKey it has, or else the last.
bumpfit_registry(optics source sources/%.hpp
  lamp:Lamp
  parallel:ParallelLight)

add_subdirectory(losses)
bumpfit_layer(objective ON losses)
add_subdirectory(${PROJECT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/kernels)
bumpfit_layer(check ON objective)
bumpfit_compile_lightly(TARGET bumpfit_check)
bumpfit_layer(setup ON growth objective)
bumpfit_layer(inspect ON setup)
bumpfit_layer(solve ON inspect kernels)

set(with_gdal io/raster/gdal_library.cpp io/raster/gdal_reader.cpp io/raster/gdal_system.cpp
  io/raster/gdal_writer.cpp)
if(GDAL_FOUND)
  bumpfit_layer(io ON solve APART io/mesh/tinyobjloader.cpp WITHOUT io/raster/gdal_absent.cpp)
  target_compile_definitions(bumpfit_io PRIVATE BUMPFIT_GDAL_LIBRARY="${GDAL_RUNTIME}")
  target_include_directories(bumpfit_io SYSTEM PRIVATE ${GDAL_INCLUDE_DIR})
else()
  bumpfit_layer(io ON solve APART io/mesh/tinyobjloader.cpp WITHOUT ${with_gdal})
endif()
target_compile_definitions(bumpfit_io PRIVATE
  TINYOBJLOADER_USE_DOUBLE XXH_INLINE_ALL BUMPFIT_FONT_FILE="${BUMPFIT_FONT}")
# At -Og, GCC cannot inline what xxHash insists on.
target_compile_definitions(bumpfit_io PRIVATE $<$<BOOL:${BUMPFIT_SANITIZE}>:XXH_NO_INLINE_HINTS=1>)
target_link_libraries(bumpfit_io PRIVATE Freetype::Freetype JPEG::JPEG OpenEXR::OpenEXR PNG::PNG
  ZLIB::ZLIB ${CMAKE_DL_LIBS} ${EXIF_LIBRARY} ${LCMS_LIBRARY} ${UNISTRING_LIBRARY} ${ZIP_LIBRARY})
target_link_libraries(bumpfit_io PRIVATE pugixml::pugixml)
target_include_directories(bumpfit_io SYSTEM PRIVATE ${EXIF_INCLUDE_DIR} ${LCMS_INCLUDE_DIR}
  ${TINYOBJLOADER_INCLUDE_DIR} ${UNISTRING_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${ZIP_INCLUDE_DIR})
