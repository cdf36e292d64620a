// The height of a mesh or a point cloud at other points.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Returns the height of the highest triangle over each query, or NaN where there is no surface.
/// Without triangles it fits a plane to the nearest points, through any point that a query hits.
std::vector<double> sample_surface(std::span<const Point> points, std::span<const double> heights,
                                   std::span<const Triangle> triangles,
                                   std::span<const Point> queries);

}  // namespace bumpfit
