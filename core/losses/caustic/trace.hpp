// A plain ray tracer, in double, of a mesh's flat facets. Of the optics it uses only the bench.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

/// The images have the pixels of the scene's target and wall. Fresnel's losses shape them, but each
/// sums to the share of the light on the top that would land there without those.
struct TracedLight {
  Raster image, wall;
  /// A source with a size is traced in two halves. These are what sets them apart, which is as
  /// large as the noise of their sum, and so can be taken out of an error. Otherwise they are
  /// empty.
  Raster image_noise{}, wall_noise{};
  double total_reflection = 0;
  /// These are fluxes, under a point of the source's intensity or a beam of irradiance 1.
  double incident = 0;  ///< This much heads for the top.
  double entered = 0;   ///< The underside lets this much of that in.
  double trapped = 0;   ///< This much of what entered is totally reflected.
  double landed = 0;    ///< This much lands on the picture.
};

/// Returns Fresnel's share of unpolarized light that crosses a face, from its cosines on both
/// sides.
double share_passed(double ior, double in_air, double in_glass);

/// Returns the scene with the window that every trace of this surface would otherwise work out.
CausticScene with_entrance(CausticScene scene, const Surface& surface);

/// If `widens`, the facets have the normals of wide_triangles().
TracedLight trace_light(const Surface& surface, const CausticScene& scene, double rays,
                        bool widens = false);

/// Returns the flux that leaves in each direction, on `side` by `side` pixels of equal solid angle.
/// The unit vector v falls on (v.x, v.y) / sqrt(1 + v.z), which runs from -1 to 1, row 0 first.
Raster trace_directions(const Surface& surface, const CausticScene& scene, double rays,
                        std::size_t side);

/// Returns how many rays give quiet scores, if each of the target's pixels needs `per_pixel`.
double rays_to_trace(const Surface& surface, const CausticScene& scene, double per_pixel);

/// Returns the wall's error and its leak. The scene's wall may have fewer bins than is usual.
std::pair<double, double> wall_scores(const CausticScene& scene, const TracedLight& traced);

/// Returns the scores that every caustic has, and those of its wall if it has one.
LossCheck light_scores(const CausticScene& scene, const TracedLight& traced);

}  // namespace bumpfit
