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
  std::vector<float> floor;  ///< This is the least rise of each point, if there is an underside.
  double floor_stiffness = 0;
  bool has_foci = false;  ///< The bumps are lenslets.
  double lever = 0;       ///< Light moves by this many pixels under a slope of one rise per unit.
  double cell = 0;        ///< A pixel gets its light from a square of this side, on average.
  double facet_size = 0;  ///< This is the mean, in such squares.

  [[nodiscard]] CausticForm form(double softness) const;
  [[nodiscard]] Stiffness stiffness(double softness) const;
};

/// The top keeps `clearance` above an underside.
CausticRays make_rays(const CausticScene& scene, const MovingSurface& surface, double clearance);

}  // namespace bumpfit
