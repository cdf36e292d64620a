// The sum of a grid's values under a Gaussian, in SIMD. Growth spends most of its time on it.
#pragma once

#include "core/base/point.hpp"

namespace bumpfit {

struct PaddedGrid {
  static constexpr int kPadding = 16;  ///< These zeros after each row let a vector overrun it.

  const float* values;
  int columns, rows;
};

inline constexpr double kProxyReach = 4;  ///< The sum ends at this many standard deviations.

/// The Gaussian is exp(-(u^2 + v^2) / 2), with u = u_axis . (node - center).
double sum_under_proxy(const PaddedGrid& grid, Point center, Point u_axis, Point v_axis);

}  // namespace bumpfit
