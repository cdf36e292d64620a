// A matrix of values, and where it lies in the plane.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/point.hpp"
#include "core/base/units.hpp"

namespace bumpfit {

struct Placement {
  Point origin;  ///< The last row's first sample lies here.
  Point spacing;

  bool operator==(const Placement&) const = default;
};

/// Ties the plane to a map, whose coordinates are `offset` plus the plane's divided by `factor`.
struct MapFrame {
  std::string system;  ///< This is the coordinate system as WKT, or empty if it is unknown.
  Point offset{};
  Point factor{1, 1};
  std::optional<double> metres{};  ///< This is the length of the plane's unit, if it is known.

  [[nodiscard]] Placement to_map(const Placement& in_plane) const;
  [[nodiscard]] Placement to_plane(const Placement& on_map) const;
};

/// Returns how many metres a radian of longitude and of latitude span at a latitude in radians.
/// The globe's radii are those of WGS 84 unless they are given.
Point metres_per_radian(double latitude, double equatorial_radius = 6378137,
                        double polar_radius = 6356752.314245);

/// What a file states beside its values and their placement.
struct RasterMetadata {
  MapFrame frame{};
  std::optional<double> scale{}, offset{};  ///< They turn the stored values into heights.
  StatedUnits units{};
  /// A unit of the map's x and y spans this many metres of ground at the raster's middle. It is
  /// given only where that differs from `units.plane`.
  std::optional<Point> ground{};
  bool is_placed_by_sidecar = false;
  bool lacks_origin = false;  ///< The file states how large the raster is, but not where it lies.
  int picture_bits = 0;       ///< A picture has this many for each sample. A map or a matrix has 0.
};

/// Holds stored values, row by row. Row 0 lies at the largest y. NaN marks a missing sample.
struct Raster {
  std::size_t columns = 0;
  std::size_t rows = 0;
  std::vector<double> values;
  bool single_precision = false;         ///< If the file held floats, so must `nodata`.
  std::optional<Placement> placement{};  ///< Only some files state one.
  RasterMetadata metadata{};

  void mark_missing(double nodata);
  /// Reverses the order of the columns, of the rows, or of both.
  void flip(bool flips_columns, bool flips_rows);
};

/// These are the ways in which web maps store a height in three colours.
enum class HeightCoding { kTerrainRgb, kTerrarium };
/// A table of text holds a height in each cell, or a point in each row.
enum class TableLayout { kMatrix, kPoints };

/// This stands for the luminance of the first three bands, where a band's number is expected.
inline constexpr int kGreyBand = 0;

struct RasterOptions {
  std::optional<std::vector<double>> nodata;
  std::optional<char> decimal_mark;    ///< This fixes the mark of a text matrix.
  std::optional<std::string> array{};  ///< This chooses one matrix of an NPZ.
  std::optional<HeightCoding> coding{};
  std::optional<TableLayout> layout{};
  std::optional<int> band{};           ///< The first is 1.
  std::optional<StatedUnits> units{};  ///< These take the place of what the file states.
  std::optional<Point> spacing{};
  bool needs_size = false;   ///< Its size in the plane matters, and the config gives none.
  bool needs_place = false;  ///< Likewise for where it lies.
  bool stretches_mask = false;
  bool keeps_strays = false;
};

/// Returns where each sample lies. The raster must have a placement.
std::vector<Point> places_of(const Raster& raster);

/// Clears the connected region of `start` in a grid, and calls visit(i, sides) for each of its
/// samples. At the grid's edge a side is i itself.
template <class Visit>
void take_region(std::vector<bool>& is_left, std::size_t columns, std::size_t start,
                 const Visit& visit) {
  is_left[start] = false;
  for (std::vector<std::size_t> front = {start}; !front.empty();) {
    for (const std::size_t i : std::exchange(front, {})) {
      const std::array sides = {i % columns > 0 ? i - 1 : i, (i + 1) % columns > 0 ? i + 1 : i,
                                i >= columns ? i - columns : i,
                                i + columns < is_left.size() ? i + columns : i};
      visit(i, sides);
      for (const std::size_t k : sides) {
        if (is_left[k]) front.push_back(k);
        is_left[k] = false;
      }
    }
  }
}

/// Returns how many samples each connected region of the values that pass a test has.
std::vector<std::size_t> region_sizes(const Raster& raster,
                                      const std::function<bool(double)>& test);

/// Interpolates bilinearly. Returns NaN outside the raster, or where a missing sample would count.
double sample(const Raster& raster, const Placement& placement, Point p);

}  // namespace bumpfit
