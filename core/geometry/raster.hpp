// A matrix of values, and where it lies in the plane.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/point.hpp"

namespace bumpfit {

struct Placement {
  Point origin;  ///< The last row's first sample lies here.
  Point spacing;
};

/// Holds stored values, row by row. Row 0 lies at the largest y. NaN marks a missing sample.
struct Raster {
  std::size_t columns = 0;
  std::size_t rows = 0;
  std::vector<double> values;
  bool single_precision = false;         ///< If the file held floats, so must `nodata`.
  std::optional<Placement> placement{};  ///< Only some files state one.

  void mark_missing(double nodata);
};

struct RasterOptions {
  std::optional<double> nodata;
  std::optional<char> decimal_mark;    ///< This fixes the mark of a text matrix.
  std::optional<std::string> array{};  ///< This chooses one matrix of an NPZ.
};

/// Returns where each sample lies. The raster must have a placement.
std::vector<Point> places_of(const Raster& raster);

/// Interpolates bilinearly. Returns NaN outside the raster, or where a missing sample would count.
double sample(const Raster& raster, const Placement& placement, Point p);

}  // namespace bumpfit
