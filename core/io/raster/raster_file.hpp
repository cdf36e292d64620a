// Reads a raster or a picture from a file of any format.
#pragma once

#include <filesystem>

#include "core/base/errors.hpp"
#include "core/geometry/picture.hpp"
#include "core/geometry/raster.hpp"

namespace bumpfit {

/// A raster may become a grid, so this is also the most vertices of a mesh.
inline constexpr std::size_t kMostSamples = std::size_t{1} << 28;

/// Throws InputError unless a raster of this size is within the limits.
void check_raster_size(std::size_t columns, std::size_t rows, const std::filesystem::path& file);

/// Tells the formats apart by their contents. The raster keeps the file's units and coordinates.
/// Throws InputError.
Raster read_raster(const std::filesystem::path& file, const RasterOptions& options, Notes& notes);

/// Throws UnsettledError if a table has the shape of a list of points or of a line profile.
void refuse_strip(std::size_t columns, std::size_t rows, const std::filesystem::path& file);

/// Marks the missing samples of a raster from any source, and throws InputError if it is unfit.
Raster checked_raster(Raster raster, const std::filesystem::path& file,
                      const RasterOptions& options);

/// Reads a JPEG, or a raster that is not text. Throws InputError.
Pixels read_picture(const std::filesystem::path& file, const PictureOptions& options = {});

}  // namespace bumpfit
