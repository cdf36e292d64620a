// Plain renderers, in double, of a mesh's flat facets. They share no code with the losses.
#pragma once

#include "core/verify/top_surface.hpp"

namespace bumpfit {

/// Images are laid out as the target is. Shares are of the incident light.
struct TracedCaustic {
  std::vector<double> image;
  double relative_error = 0;
  double efficiency = 0;
  double dark_leak = 0;
  double total_reflection = 0;
};

TracedCaustic trace_caustic(const TopSurface& surface, const CausticScene& scene);

/// A spot's light is that within four pixels which is nearer to it than to any other.
struct SpotScores {
  double farthest;  ///< of any spot's centroid from its place, in pixels
  double weakest;   ///< the least share that any spot gets of its due
};

SpotScores measure_spots(const CausticScene& scene, std::span<const double> image);

/// In units of the range of brightness; NaN where there is no surface.
struct ShadedRelief {
  std::vector<double> image, image_with_shadows;
  double rmse = 0;
  double rmse_with_shadows = 0;
  double shadowed = 0;  ///< the share of the area that faces the light and does not get it
};

ShadedRelief shade_relief(const TopSurface& surface, const ReliefScene& scene);

}  // namespace bumpfit
