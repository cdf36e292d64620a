// Scores a finished part against a design, with the losses' own checks.
#pragma once

#include "core/base/groups.hpp"
#include "core/setup/design.hpp"

namespace bumpfit {

struct Verification {
  std::vector<LossCheck> losses;
  double peak_to_valley = 0;  ///< It measures the whole top, and not the field alone.
  double steepest_slope = 0;  ///< This is in degrees.
  /// Under a wrap, the two above are measured from the part along its normals. This is then the
  /// farthest that the mesh lies from a vertex that should not have moved.
  std::optional<double> strayed{};
};

/// A mesh does not show the bumps' centers, so they are given beside it.
Verification verify(const Design& design, const Surface& top, std::span<const Point> centers,
                    Notes& notes);

/// Returns the height of the part's underside, or of a sheet's lowest point. A slab's own underside
/// gives way to that of the solid that is exported beside it.
double underside_of(const Design& design, const Surface& top);
/// Returns the height of the underside that a solid gets under this top.
double exported_underside(const Design& design, const Surface& top);

/// Returns the top's height above the base at each point of the field, or NaN where it is absent.
std::vector<double> field_heights(const Design& design, const Surface& top);

/// Returns the centers of some Bumps or BumpSpecs.
template <class Bumps>
std::vector<Point> centers_of(const Bumps& bumps) {
  return mapped(bumps, &Bumps::value_type::center);
}

}  // namespace bumpfit
