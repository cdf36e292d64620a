// Tells a caustic that plainly misses its target from one that is merely rough.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

/// These return a LossCheck's `miss`. `check` is the part's. A picture
/// that the bumps draw in dots is judged at their pitch.
std::string miss_of_light(const Part& part, const CausticScene& scene, const LossCheck& check,
                          bool draws_dots);
std::string miss_of_photograph(const Part& part, const Photograph& photograph,
                               const LossCheck& check);

/// Returns the share of a picture's variance that is lost under a source whose image is `width`
/// pixels wide.
double lost_to_blur(const Raster& picture, double width);
/// A picture that loses more than this cannot be recognised, and its design is refused.
inline constexpr double kMostLostToBlur = 0.5;
/// With fewer details than this across it, a face or a word is hard to make out.
inline constexpr double kLeastDetails = 20;

}  // namespace bumpfit
