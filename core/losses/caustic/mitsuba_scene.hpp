// A caustic's set-up as a scene for Mitsuba 3, in the mesh's coordinates.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

/// `names` are those of the scene and, for a lens, of the mask of a stop under it. The stop passes
/// only the light that reaches the top.
std::vector<SceneFile> mitsuba_scene(const CausticScene& scene, const Surface& surface,
                                     double underside, Axis up, const std::string& solid_name,
                                     const std::vector<std::string>& names);

}  // namespace bumpfit
