# Everything that the build needs, for a machine that is not Debian or where you are not root.
name: bumpfit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake>=3.25
  - ninja
  - cli11
  - doctest
  - eigen=3.4
  - fmt
  - font-ttf-dejavu-sans-mono
  - lcms2
  - libexif
  - libgdal-core
  - libhwy
  - libjpeg-turbo
  - libpng
  - libunistring
  - libzip
  - muparser
  - nanoflann
  - nlohmann_json>=3.11
  - freetype
  - openexr>=3
  - pugixml
  - tbb-devel
  - tinyobjloader
  - xxhash
  - zlib
