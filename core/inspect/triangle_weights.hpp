// Where on the mesh a field has its shape, so that a warning can tell whether a fault matters.
#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

/// A fault gets a warning once it touches this share of the shape.
inline constexpr double kNoticeableShare = 0.05;
/// Lengths may be off by this factor without one. A slope of 30 degrees does that.
inline constexpr double kNoticeableDistortion = 1.15;

/// Returns how much of the field's shape each triangle of points has, from 0 and summing to 1. A
/// level field has none.
std::vector<double> triangle_weights(const Design& design, std::span<const double> heights,
                                     std::span<const Triangle> triangles);

}  // namespace bumpfit
