// A relief's set-up, and a plain renderer of an exported one. It shares no code with the operator.
#pragma once

#include "core/losses/placed_picture.hpp"

namespace bumpfit {

struct ReliefScene {
  PlacedPicture target;  ///< Its values run from 0 to 1.
  Vec3 light{};          ///< This unit vector points to the light, in plane x, plane y and height.
  Range brightness{};    ///< The target's 0 and 1 stand for these.
  double sway = 0;       ///< This is in radians.
};

/// The images are in units of the range of brightness, with NaN where there is no surface.
struct ShadedRelief {
  std::vector<double> image, image_with_shadows;
  double rmse = 0;
  double rmse_with_shadows = 0;
  double level_rmse = 0;  ///< A level plate would have this.
  double shadowed = 0;    ///< This share of the area faces the light and does not get it.
};

ShadedRelief shade_relief(const Surface& surface, const ReliefScene& scene);

Inspection inspect_relief(ReliefScene given);

}  // namespace bumpfit
