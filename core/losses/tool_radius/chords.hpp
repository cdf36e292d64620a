// Gauges of curvature that a convex crease cannot mislead.
#pragma once

#include "core/losses/tool_radius/loss.hpp"

namespace bumpfit {

/// Returns four chords through each point, which reach about `reach` each way. Each compares its
/// middle's height with its ends'. Heights are (base + displacement) * unit.
std::vector<HollowGauge> chord_gauges(std::span<const Point> points, std::span<const double> base,
                                      double unit, double reach, double radius);

}  // namespace bumpfit
