# scripts/install-deps.sh lists Debian's packages for these, and environment.yml conda-forge's.
if(DEFINED ENV{CONDA_PREFIX} AND EXISTS $ENV{CONDA_PREFIX}/include/hwy)
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED)
find_package(fmt REQUIRED)
find_package(Freetype REQUIRED)
find_package(hwy REQUIRED)
find_package(JPEG REQUIRED)
find_package(muparser REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenEXR 3 CONFIG REQUIRED)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)

# GDAL is loaded when a file needs it, so only its headers and the name of its library are used.
if(BUMPFIT_GDAL)
  find_path(GDAL_INCLUDE_DIR ogr_srs_api.h PATH_SUFFIXES gdal)
  find_library(GDAL_LIBRARY gdal)
endif()
if(BUMPFIT_GDAL AND GDAL_INCLUDE_DIR AND GDAL_LIBRARY)
  set(GDAL_FOUND ON)
  # A wheel names its own copy.
  if(NOT GDAL_RUNTIME)
    # A machine without the headers has the library only under its soname, such as libgdal.so.32.
    file(REAL_PATH ${GDAL_LIBRARY} GDAL_RUNTIME)
    string(REGEX REPLACE "(\\.so\\.[0-9]+)\\..*$" "\\1" GDAL_RUNTIME ${GDAL_RUNTIME})
  endif()
elseif(BUMPFIT_GDAL STREQUAL "REQUIRED")
  message(FATAL_ERROR "GDAL was not found; install libgdal-dev")
else()
  message(STATUS "Building without GDAL: TIFF and the other GIS formats will be refused")
endif()

# libzip's own CMake package demands its command-line tools.
find_library(ZIP_LIBRARY zip REQUIRED)
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)

# These come without a CMake package.
find_library(EXIF_LIBRARY exif REQUIRED)
find_path(EXIF_INCLUDE_DIR libexif/exif-data.h REQUIRED)
find_library(LCMS_LIBRARY lcms2 REQUIRED)
find_path(LCMS_INCLUDE_DIR lcms2.h REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)
find_path(UNISTRING_INCLUDE_DIR uniconv.h REQUIRED)

# These are used as headers only.
find_path(TINYOBJLOADER_INCLUDE_DIR tiny_obj_loader.h REQUIRED)
find_path(NANOFLANN_INCLUDE_DIR nanoflann.hpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

find_file(BUMPFIT_FONT DejaVuSans.ttf
  PATHS /usr/share/fonts ${CMAKE_PREFIX_PATH}
  PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts dejavu TTF fonts
  DOC "The TrueType font that is built in for the preview" REQUIRED)
