// Keeps the top of a part above its underside.
#pragma once

#include <cmath>

#include "core/base/transfer.hpp"
#include "core/losses/entry.hpp"

namespace bumpfit {

struct Clearance {
  /// This is the least displacement of each point. It is empty without an underside.
  std::vector<float> floor;
  double stiffness = 0;

  /// This share of a part's thickness stays under its top, unless a config asks for more or less.
  static constexpr double kUsualShare = 0.1;

  /// The top stays `clearance` above the underside, give or take a small share of `leeway`.
  Clearance(std::optional<double> underside, double clearance, double leeway,
            const MovingSurface& surface) {
    // The penalty yields a little, so it starts this share of the leeway higher.
    constexpr double kCushion = 0.25;
    // A top that has sunk by the whole leeway everywhere costs ten times a useless picture.
    constexpr double kStiffness = 10;
    if (!underside) return;
    floor.resize(surface.moving_points);
    for (std::size_t i = 0; i < surface.movers.size(); ++i) {
      if (surface.movers[i] == MovingSurface::kStill) continue;
      floor[surface.movers[i]] = static_cast<float>(
          (*underside + clearance + kCushion * leeway - surface.heights[i]) / surface.displacement);
    }
    stiffness =
        kStiffness * std::pow(surface.displacement / leeway, 2) / static_cast<double>(floor.size());
  }
};

/// Returns the cost of a vertex that sinks too near the underside, and adds its gradient.
template <class T>
struct ClearanceKernel {
  View<const float> floor;
  double stiffness, weight;
  View<const T> displacement;
  View<T> gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const double depth = floor[i] - displacement[i];
    if (depth <= 0) return 0;
    gradient.add(i, static_cast<T>(-2 * weight * stiffness * depth));
    return stiffness * depth * depth;
  }
};

}  // namespace bumpfit
