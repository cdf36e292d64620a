// What a workshop would measure on an exported top. It shares no code with the limits' losses.
#pragma once

#include "core/config/config.hpp"
#include "core/verify/top_surface.hpp"

namespace bumpfit {

struct LimitCheck {
  static constexpr double kTolerance = 0.02;

  double measured = 0;  ///< infinite if there is no hollow, or no pair of centers
  bool is_met = true;
  double broken_area = 0;  ///< seen from above
  std::vector<Point> broken_places;
};

Range height_range(const TopSurface& surface);

/// In degrees.
double steepest_slope(const TopSurface& surface);

/// Only `spacing` looks at the centers.
LimitCheck measure_limit(const LimitConfig& limit, const TopSurface& surface,
                         std::span<const Point> centers);

}  // namespace bumpfit
