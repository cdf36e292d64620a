// A caustic's set-up as a scene for Mitsuba 3, in the mesh's coordinates.
#pragma once

#include <string>

#include "core/verify/top_surface.hpp"

namespace bumpfit {

struct MitsubaScene {
  std::string xml;
  std::string mask_png;  ///< the stop under a lens, which passes only light that reaches the top
};

/// The scene refers to the solid and the mask by these names.
MitsubaScene mitsuba_scene(const CausticScene& scene, const TopSurface& surface, double underside,
                           Axis up, const std::string& solid_name, const std::string& mask_name);

}  // namespace bumpfit
