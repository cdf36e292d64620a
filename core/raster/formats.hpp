// Readers and writers of rasters. `file` is for messages.
#pragma once

#include <string_view>

#include "core/raster/raster.hpp"

namespace bumpfit {

/// Stored values of any bit depth, with no gamma. Fully transparent pixels are missing.
Raster parse_png(std::string_view bytes, const std::filesystem::path& file, Notes& notes);

/// A matrix of any integer or float type, in either order and either byte order.
Raster parse_npy(std::string_view bytes, const std::filesystem::path& file);

std::string encode_npy(const Raster& raster);

/// Whether these first bytes of an NPY declare a matrix.
bool is_npy_matrix(std::string_view bytes);

/// The named array, or the only matrix.
Raster parse_npz(std::string_view bytes, const std::filesystem::path& file,
                 const std::optional<std::string>& array);

/// The first band of the first image, with a GeoTIFF's placement and GDAL's nodata.
Raster parse_tiff(std::string_view bytes, const std::filesystem::path& file, Notes& notes);

/// As floats, with its placement.
std::string encode_tiff(const Raster& raster);

bool is_esri_grid(std::string_view text);
Raster parse_esri_grid(std::string_view text, const std::filesystem::path& file,
                       std::optional<char> decimal_mark);

/// Cells between commas, semicolons, tabs, bars or spaces, below any titles and headers.
Raster parse_text_matrix(std::string_view text, const std::filesystem::path& file,
                         std::optional<char> decimal_mark, Notes& notes);

}  // namespace bumpfit
