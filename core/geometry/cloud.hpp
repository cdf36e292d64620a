// Scattered heights as scanners give them: with repeats, in lines, and with stray points.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/base/point.hpp"

namespace bumpfit {

struct Cloud {
  std::vector<Point> points;
  std::vector<double> heights;  ///< NaN marks a point that was not measured.
};

/// Replaces the points that share a square of this side by their mean. Their order stays.
Cloud merged(const Cloud& cloud, double cell);

/// Returns the box that holds all but the outermost few of the points.
Box bulk_of(std::span<const Point> points);

/// Returns, in order, the few points that a gap wider than all the rest sets apart from them.
std::vector<Index> far_points(std::span<const Point> points);

/// There must be some points.
bool lie_on_a_line(std::span<const Point> points);

/// If the points lie along lines, this returns the cell that merges them into an even cloud.
std::optional<double> cell_for_lines(const Cloud& cloud);

}  // namespace bumpfit
