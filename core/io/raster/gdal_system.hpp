// What a raster's coordinate system says of its lengths.
#pragma once

#include "core/io/raster/gdal_formats.hpp"
#include "core/io/raster/gdal_library.hpp"

namespace bumpfit {

/// Gives the image the system, its unit, and its scale on the ground at this point of the map.
void take_system(const Gdal& gdal, OGRSpatialReferenceH system, Point middle, GdalImage& image);

}  // namespace bumpfit
