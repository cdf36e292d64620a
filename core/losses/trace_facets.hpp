// Rays through the flat facets of an exported surface, for the losses' checks.
#pragma once

#include <functional>
#include <span>

#include "core/geometry/surface.hpp"

namespace bumpfit {

/// Gets a facet's unit normal, points spread evenly over it, and the share of the whole area, seen
/// from above, that each stands for. Adds to `bins`.
using FacetTracer = std::function<void(const Vec3& normal, std::span<const Vec3> starts,
                                       double share, std::span<double> bins)>;

/// Returns the bins' sums over about `rays` rays. They do not depend on the number of threads.
/// If `stencils` has a triangle for each of the surface's, the normals are theirs.
std::vector<double> trace_facets(const Surface& surface, double rays, std::size_t bins,
                                 const FacetTracer& trace, std::span<const Triangle> stencils = {});

}  // namespace bumpfit
