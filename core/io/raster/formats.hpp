// These functions read and write rasters in memory. They use `file` only in messages.
#pragma once

#include <string_view>

#include "core/io/raster/raster_file.hpp"

namespace bumpfit {

/// Reads stored values of any bit depth, with no gamma. Fully transparent pixels are missing.
Raster parse_png(std::string_view bytes, const std::filesystem::path& file, Notes& notes);

/// Reads a matrix of any integer or float type, in either order and either byte order.
Raster parse_npy(std::string_view bytes, const std::filesystem::path& file);

std::string encode_npy(const Raster& raster);

/// Tells whether these first bytes of an NPY declare a matrix.
bool is_npy_matrix(std::string_view bytes);

/// Reads the named array, or the only matrix.
Raster parse_npz(std::string_view bytes, const std::filesystem::path& file,
                 const std::optional<std::string>& array);

/// Reads the first band of the first image, with a GeoTIFF's placement and GDAL's nodata.
Raster parse_tiff(std::string_view bytes, const std::filesystem::path& file, Notes& notes);

/// Writes 32-bit floats. The raster must have a placement.
std::string encode_tiff(const Raster& raster);

bool is_esri_grid(std::string_view text);
Raster parse_esri_grid(std::string_view text, const std::filesystem::path& file,
                       std::optional<char> decimal_mark);

/// Reads cells between commas, semicolons, tabs, bars or spaces, below any titles and headers.
Raster parse_text_matrix(std::string_view text, const std::filesystem::path& file,
                         std::optional<char> decimal_mark, Notes& notes);

}  // namespace bumpfit
