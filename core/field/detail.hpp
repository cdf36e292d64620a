// The detail of a field: a lattice of small bumps, which together are a bicubic B-spline.
#pragma once

#include "core/base/four.hpp"
#include "core/base/point.hpp"

namespace bumpfit {

/// Amplitude (i, j) has its center at the corner (i - 1, j - 1) of the cells. They are stored row
/// by row, from the lowest y.
struct DetailLattice {
  Box box;          ///< The cells cover it. It is in the mesh's plane coordinates.
  int columns = 0;  ///< This counts the cells, and is 0 if the field has no detail.
  int rows = 0;
  double period = 0;  ///< Unless this is 0, the plane repeats along x.

  /// A lattice that goes all the way round has its last three columns tied to its first three.
  [[nodiscard]] bool is_ring() const {
    constexpr double kRounding = 1e-6;
    return period > 0 && absolute(box.size().x - period) <= kRounding * period;
  }

  [[nodiscard]] bool exists() const { return columns > 0; }
  [[nodiscard]] std::size_t size() const {
    return exists() ? std::size_t{3U + columns} * (3 + rows) : 0;
  }
  [[nodiscard]] Point cell() const { return {box.size().x / columns, box.size().y / rows}; }
  /// Level 0 is the lattice itself, and each further one has cells twice as wide.
  [[nodiscard]] double cell_at(int level) const {
    return std::ldexp(square_root(cell().x * cell().y), level);
  }
  /// Returns the finest level whose cells are at least this wide, or else the level of one cell.
  [[nodiscard]] int finest_level(double least_cell) const {
    int level = 0;
    while (cell_at(level) < least_cell && 1 << level < max_of(columns, rows)) ++level;
    return level;
  }
  /// Returns a point in cells from the box's low corner. It is given from `origin`.
  [[nodiscard]] Point in_cells(Point point, Point origin) const {
    Point p = point + (origin - box.low);
    if (period > 0) p.x = box.size().x / 2 + wrapped_around(p.x - box.size().x / 2, period);
    return {p.x / cell().x, p.y / cell().y};
  }
};

/// Returns the four cubic B-splines that are not 0 in a cell, at t from 0 to 1 across it.
template <class T>
BUMPFIT_INLINE Four<T> spline_weights(T t) {
  const Four<T> cube{T(-1) / 6, T(0.5), T(-0.5), T(1) / 6};
  const Four<T> square{T(0.5), T(-1), T(0.5), T(0)};
  const Four<T> linear{T(-0.5), T(0), T(0.5), T(0)};
  return ((cube * t + square) * t + linear) * t + Four<T>{T(1) / 6, T(4) / 6, T(1) / 6, T(0)};
}

}  // namespace bumpfit
