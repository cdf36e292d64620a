// Cuts the triangles of a surface into the facets that the losses evaluate.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/geometry/facet.hpp"
#include "core/geometry/surface.hpp"

namespace bumpfit {

/// A triangle, or one of the equal pieces of a large one.
struct Piece {
  Facet facet;
  Point middle;
  double height;
  Point barycentric;
  Index triangle;  ///< The pieces of one triangle come one after another.
};

class Subdivider {
 public:
  /// Pieces are about `size` across, unless that would make more than `budget` beyond the
  /// triangles.
  Subdivider(const MovingSurface& surface, double size, double budget)
      : surface_(surface), size_(size) {
    std::erase_if(triangles_,
                  [&](Index i) { return twice_area(surface.points, surface.triangles[i]) == 0; });
    // They follow the order of the points, so that the kernels read close together.
    std::ranges::stable_sort(triangles_, {},
                             [&](Index i) { return surface.movers[surface.triangles[i][0]]; });
    while (count() > static_cast<double>(triangles_.size()) + budget) size_ *= 1.25;
  }

  [[nodiscard]] double count() const {
    double pieces = 0;
    for (const Index i : triangles_) pieces += std::pow(cuts(surface_.triangles[i]), 2);
    return pieces;
  }
  [[nodiscard]] double mean_size() const { return std::sqrt(2 * area_ / count()); }

  /// If `stencils` has a triangle for each of the surface's, the pieces take their slopes from
  /// those.
  template <class Use>
  void for_each_piece(const Use& use, std::span<const Triangle> stencils = {}) const {
    for (const Index i : triangles_) {
      const Triangle& t = surface_.triangles[i];
      const double n = cuts(t);
      const auto side = static_cast<int>(n);
      const Triangle& stencil = stencils.empty() ? t : stencils[i];
      Facet facet = facet_of(stencil);
      facet.share =
          static_cast<float>(std::abs(twice_area(surface_.points, t)) / 2 / area_ / (n * n));
      for (int row = 0; row < side; ++row) {
        for (int k = 0; k < 2 * (side - row) - 1; ++k) {
          const double inset = k % 2 == 0 ? 1.0 / 3 : 2.0 / 3;
          const int column = k / 2;
          const Point b{(column + inset) / n, (row + inset) / n};
          const auto mix = [&](const auto& values) {
            return (1 - b.x - b.y) * values[t[0]] + b.x * values[t[1]] + b.y * values[t[2]];
          };
          const Point middle = mix(surface_.points);
          use(Piece{facet, middle, mix(surface_.heights),
                    stencil == t ? b : barycentric(stencil, middle), i});
        }
      }
    }
  }

 private:
  [[nodiscard]] Point edge(const Triangle& t, int k) const {
    return surface_.points[t[k]] - surface_.points[t[0]];
  }

  [[nodiscard]] double cuts(const Triangle& t) const {
    const double longest =
        std::max({length(edge(t, 1)), length(edge(t, 2)), length(edge(t, 2) - edge(t, 1))});
    return std::max(std::ceil(longest / size_), 1.0);
  }

  [[nodiscard]] Point barycentric(const Triangle& t, Point p) const {
    const Point offset = p - surface_.points[t[0]];
    return 1 / twice_area(surface_.points, t) *
           Point{cross(offset, edge(t, 2)), cross(edge(t, 1), offset)};
  }

  /// Its share is left at 0.
  [[nodiscard]] Facet facet_of(const Triangle& t) const {
    const double twice = twice_area(surface_.points, t);
    const Point second = 1 / twice * Point{edge(t, 2).y, -edge(t, 2).x};
    const Point third = 1 / twice * Point{-edge(t, 1).y, edge(t, 1).x};
    const auto above = [&](int k) { return surface_.heights[t[k]] - surface_.heights[t[0]]; };
    const auto narrow = [](Point p) {
      return Slope<float>{static_cast<float>(p.x), static_cast<float>(p.y)};
    };
    return {{surface_.movers[t[0]], surface_.movers[t[1]], surface_.movers[t[2]]},
            narrow(above(1) * second + above(2) * third),
            narrow(surface_.displacement * second),
            narrow(surface_.displacement * third),
            0};
  }

  const MovingSurface& surface_;
  /// The constructor removes those that are edge-on.
  std::vector<Index> triangles_ = all_indices(surface_.triangles.size());
  double area_ = surface_.area();
  double size_;
};

/// A picture gets at most this many pieces a pixel, beyond the triangles themselves.
inline constexpr double kMostPiecesPerPixel = 32;

}  // namespace bumpfit
