// A matrix of heights, and where it lies in the plane.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "core/math/geometry.hpp"
#include "core/support/errors.hpp"

namespace bumpfit {

inline constexpr std::size_t kMostSamples = std::size_t{1} << 28;

struct Placement {
  Point origin;  ///< of the last row's first sample
  Point spacing;
};

/// Stored values, row by row. Row 0 lies at the largest y. NaN marks a missing sample.
struct Raster {
  std::size_t columns = 0;
  std::size_t rows = 0;
  std::vector<double> values;
  bool single_precision = false;         ///< the file held floats, so `nodata` is compared as one
  std::optional<Placement> placement{};  ///< if the file states one

  void mark_missing(double nodata);
};

struct RasterOptions {
  std::optional<double> nodata;
  std::optional<char> decimal_mark;    ///< of a text matrix, where the file leaves it open
  std::optional<std::string> array{};  ///< of an NPZ
};

/// Throws InputError unless a raster of this size is within the limits.
void check_raster_size(std::size_t columns, std::size_t rows, const std::filesystem::path& file);

/// Tells the formats apart by their contents. Throws InputError.
Raster read_raster(const std::filesystem::path& file, const RasterOptions& options, Notes& notes);

/// Bilinear. NaN outside the raster, and wherever a missing sample would contribute.
double sample(const Raster& raster, const Placement& placement, Point p);

}  // namespace bumpfit
