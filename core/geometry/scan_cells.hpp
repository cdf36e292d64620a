// A scan's points on a lattice, so that the samples under a lenslet and beside a border are found
// quickly.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/groups.hpp"
#include "core/geometry/cloud.hpp"
#include "core/geometry/conic.hpp"
#include "core/geometry/raster.hpp"

namespace bumpfit {

/// A scan in square cells, each of which holds at most one of its points.
struct ScanCells {
  Point corner;
  double side;
  std::vector<Point> places;
  Raster heights;
  Raster smooth;  ///< These heights have no spikes.

  ScanCells(const Cloud& scan, double spacing) : side(spacing) {
    const Box box = bounding_box(scan.points);
    corner = box.low;
    heights.columns = std::lround(box.size().x / side) + 1;
    heights.rows = std::lround(box.size().y / side) + 1;
    heights.values.assign(heights.columns * heights.rows, NAN);
    places = row_by_row(heights.columns, heights.rows, [&](double x, double y) {
      return corner + side * Point{x, y};
    });
    for (std::size_t i = 0; i < scan.points.size(); ++i) {
      if (std::isnan(scan.heights[i])) continue;
      places[cell_at(scan.points[i])] = scan.points[i];
      heights.values[cell_at(scan.points[i])] = scan.heights[i];
    }
  }

  /// A point outside gets the nearest cell.
  [[nodiscard]] std::size_t cell_at(Point p) const {
    const auto step = [&](double way, std::size_t count) -> std::size_t {
      return floor_within(way / side + 0.5, 0, static_cast<int>(count) - 1);
    };
    return step(p.y - corner.y, heights.rows) * heights.columns +
           step(p.x - corner.x, heights.columns);
  }

  /// Calls visit(i, height) with a conic's height in each cell where it is above a level.
  void for_each_under(const Conic& conic, double level, const auto& visit) const {
    const double reach = conic.radius_at(level);
    const std::size_t first = cell_at(conic.center - Point{reach, reach});
    const std::size_t last = cell_at(conic.center + Point{reach, reach});
    for (std::size_t start = first; start <= last; start += heights.columns) {
      for (std::size_t i = start; i <= start + (last - first) % heights.columns; ++i) {
        const Point d = places[i] - conic.center;
        if (dot(d, d) < reach * reach) visit(i, conic.height_at(places[i]));
      }
    }
  }

  void change_heights(double factor, Point tilt) {
    for (Raster* raster : {&heights, &smooth}) {
      for (std::size_t i = 0; i < raster->values.size(); ++i)
        raster->values[i] = factor * raster->values[i] - dot(tilt, places[i]);
    }
  }
};

/// Returns how many cells each lies from a border between two owners. It is a chamfer distance.
inline std::vector<float> clearances_among(const std::vector<Index>& owners, int columns) {
  const int rows = static_cast<int>(owners.size()) / columns;
  std::vector<float> clearances(owners.size(), HUGE_VALF);
  for (const int way : {1, -1}) {
    for (int y = way > 0 ? 0 : rows - 1; y >= 0 && y < rows; y += way) {
      for (int x = way > 0 ? 0 : columns - 1; x >= 0 && x < columns; x += way) {
        const int i = y * columns + x;
        for (const auto& [dx, dy] : {std::pair{-way, 0}, {-1, -way}, {0, -way}, {1, -way}}) {
          if (x + dx < 0 || x + dx >= columns || y + dy < 0 || y + dy >= rows) continue;
          const int other = i + dy * columns + dx;
          const float step = dx * dy == 0 ? 1 : std::numbers::sqrt2_v<float>;
          clearances[i] = std::min(
              clearances[i], owners[other] == owners[i] ? clearances[other] + step : step / 2);
        }
      }
    }
  }
  return clearances;
}

}  // namespace bumpfit
