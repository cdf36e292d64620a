// Scores a finished part against a design, with the losses' own checks.
#pragma once

#include "core/design/design.hpp"

namespace bumpfit {

struct Verification {
  std::vector<LossCheck> losses;
  double peak_to_valley = 0;  ///< It measures the whole top, and not the field alone.
  double steepest_slope = 0;  ///< This is in degrees.
  /// Under a wrap, the two above are measured from the part along its normals. This is then the
  /// farthest that the mesh lies from a vertex that should not have moved.
  std::optional<double> strayed{};
};

/// A mesh does not show the bumps' centers, so they are given beside it. Adds a warning for each
/// limit that is broken, and for a part that runs into its optics.
Verification verify(const Design& design, const Surface& top, std::span<const Point> centers,
                    Notes& notes);
/// This does the same for a whole mesh.
Verification verify(const Design& design, const Mesh& finished, std::span<const Point> centers,
                    Notes& notes);

/// Returns the height of the exported part's underside, or of a sheet's lowest point.
double exported_underside(const Design& design, const Surface& top);

/// Returns the centers of some Bumps or BumpSpecs.
template <class Bumps>
std::vector<Point> centers_of(const Bumps& bumps) {
  std::vector<Point> centers(bumps.size());
  std::ranges::transform(bumps, centers.begin(), [](const auto& bump) { return bump.center; });
  return centers;
}

}  // namespace bumpfit
