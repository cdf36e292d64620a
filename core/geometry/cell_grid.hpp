#pragma once

#include <cmath>
#include <map>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Points in cubic cells, for finding one within a fixed distance.
class CellGrid {
 public:
  explicit CellGrid(double distance) : distance_(distance) {}

  void add(const Vec3& p) { cells_[cell_of(p)].push_back(p); }

  /// Returns a point within `most` of p, or null. `most` must not exceed the grid's distance.
  [[nodiscard]] const Vec3* near(const Vec3& p, double most) const {
    for (const double x : {0.0, -1.0, 1.0}) {
      for (const double y : {0.0, -1.0, 1.0}) {
        for (const double z : {0.0, -1.0, 1.0}) {
          const auto cell = cells_.find(cell_of(p) + Vec3{x, y, z});
          if (cell == cells_.end()) continue;
          for (const Vec3& other : cell->second) {
            if (length(other - p) <= most) return &other;
          }
        }
      }
    }
    return nullptr;
  }

 private:
  [[nodiscard]] Vec3 cell_of(const Vec3& p) const {
    return {std::floor(p[0] / distance_), std::floor(p[1] / distance_),
            std::floor(p[2] / distance_)};
  }

  double distance_;
  std::map<Vec3, std::vector<Vec3>> cells_;
};

}  // namespace bumpfit
