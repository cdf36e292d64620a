// The top of a part as one spline, for a CAD program.
#pragma once

#include "core/geometry/spline.hpp"
#include "core/setup/design.hpp"

namespace bumpfit {

struct SmoothTop {
  SplineSurface spline;
  /// The spline is at most this far from the field, where that was sampled.
  double height_gap = 0;
  double slope_gap = 0;  ///< This is a tangent.
};

/// Throws InputError if no spline solid can stand for the design. `triangles` are its domain's.
SmoothBase smooth_base_of(const Design& design, std::span<const Triangle> triangles);

/// Adds knots until the spline's slopes are the field's, and warns if a file cannot hold enough.
SmoothTop fit_smooth_top(const Design& design, const Field& field, Notes& notes);

}  // namespace bumpfit
