// The height of a mesh or a point cloud at other points.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// With triangles: the height of the highest one over each query. Without: a plane fitted to the
/// nearest points, which passes through a point that a query hits. NaN where there is no surface.
std::vector<double> sample_surface(std::span<const Point> points, std::span<const double> heights,
                                   std::span<const Triangle> triangles,
                                   std::span<const Point> queries);

}  // namespace bumpfit
