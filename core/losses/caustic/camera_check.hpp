// Compares traced light with a photograph. It shares no code with the operator's camera.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

/// Fits a camera to the check's image, and puts its scores first. The check's fine image becomes
/// what that camera would have recorded. `rounded` is the light under the normals of
/// wide_triangles().
void add_camera_scores(const Photograph& photograph, const Raster& rounded, LossCheck& check);

}  // namespace bumpfit
