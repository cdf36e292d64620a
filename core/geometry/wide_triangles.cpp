#include "core/base/groups.hpp"
#include "core/geometry/surface.hpp"

namespace bumpfit {

std::vector<Triangle> wide_triangles(const Surface& surface) {
  // On a regular mesh the area is four times as large. Far from that the slope is unreliable.
  constexpr Range kAreaFactors{2, 8};
  const std::vector<Triangle>& triangles = surface.triangles;
  const Groups corners = group_by(3 * triangles.size(), surface.points.size(),
                                  [&](std::size_t i) { return triangles[i / 3][i % 3]; });
  const auto beyond = [&](Index from, Index to) -> std::optional<Index> {
    for (Index k = corners.first[to]; k < corners.first[to + 1]; ++k) {
      const Triangle& other = triangles[corners.places[k] / 3];
      const Index corner = corners.places[k] % 3;
      if (other[(corner + 1) % 3] == from) return other[(corner + 2) % 3];
    }
    return std::nullopt;
  };
  return mapped(triangles, [&](const Triangle& t) {
    const std::array far = {beyond(t[0], t[1]), beyond(t[1], t[2]), beyond(t[2], t[0])};
    if (!far[0] || !far[1] || !far[2]) return t;
    const Triangle wide{*far[0], *far[1], *far[2]};
    const double factor = twice_area(surface.points, wide) / twice_area(surface.points, t);
    return factor > kAreaFactors.low && factor < kAreaFactors.high ? wide : t;
  });
}

}  // namespace bumpfit
