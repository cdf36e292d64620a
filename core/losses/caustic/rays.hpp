// A caustic as its kernels take it: a ray for each facet, and a canvas that the rays fall on.
#pragma once

#include "core/base/groups.hpp"
#include "core/losses/caustic/kernels.hpp"
#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

struct CausticRays {
  CausticSetting setting;  ///< The operator adds the weight and the form.
  std::vector<Ray> rays;   ///< There are none if no light reaches the top.
  std::vector<Incidence<float>> incidence;
  Groups corners;
  std::vector<CanvasPixel> pixels;
  std::vector<SpreadTap> spread;

  bool has_foci = false;  ///< The bumps are lenslets.
  double lever =
      0;            ///< Light moves by this many pixels under a slope of one displacement per unit.
  double cell = 0;  ///< A pixel gets its light from a square of this side, on average.
  double facet_size = 0;  ///< This is the mean, in such squares.

  [[nodiscard]] CausticForm form(double relaxation) const;
  [[nodiscard]] Stiffness stiffness(double relaxation) const;
};

/// Returns the optics without a canvas.
CausticSetting setting_of(const CausticScene& scene, double pixels_per_displacement);

/// Returns how the source's size moves the light among pixels of this width.
std::vector<SpreadTap> spread_of(const CausticScene& scene, double pixel);

/// Also gives the light's strength at the point.
Incidence<float> incidence_at(const CausticScene& scene, const Vec3& point, double displacement,
                              double& strength);

/// `stencils` are those of Subdivider::for_each_piece().
CausticRays make_rays(const CausticScene& scene, const MovingSurface& surface,
                      std::span<const Triangle> stencils = {});

}  // namespace bumpfit
