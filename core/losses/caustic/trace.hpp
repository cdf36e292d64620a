// A plain ray tracer, in double, of a mesh's flat facets. Of the optics it uses only the bench.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

/// The images have the pixels of the scene's target and wall, and hold shares of all the light.
struct TracedLight {
  Raster image, wall;
  double total_reflection = 0;
  double incident = 0;  ///< Its unit is the same for all traces of one scene.
};

/// If `widens`, the facets have the normals of wide_triangles().
TracedLight trace_light(const Surface& surface, const CausticScene& scene, double rays,
                        bool widens = false);

/// Returns how many rays give quiet scores, if each of the target's pixels needs `per_pixel`.
double rays_to_trace(const Surface& surface, const CausticScene& scene, double per_pixel);

/// Returns the scores that every caustic has, and those of its wall if it has one.
LossCheck light_scores(const CausticScene& scene, const TracedLight& traced);

}  // namespace bumpfit
