#include "core/loss/caustic_loss.hpp"

#include <algorithm>
#include <cmath>

namespace bumpfit {
namespace {

/// The pyramid weighs a wave of k radians a pixel by its weight times this, over k^2.
constexpr double kPyramidGain = 2.9;
constexpr double kFarWeight = 0.02;
constexpr double kBlurredFarFactor = 30;
constexpr double kWasteCost = 0.1;
/// A focus has the least energy on a corner between pixels, which would pin it there.
constexpr double kLevelsHiddenFromFoci = 3;
constexpr double kNarrowestRamp = 0.6;  // pixels

}  // namespace

CausticForm CausticLoss::form(double blur) const {
  const double far_weight = kFarWeight * std::pow(kBlurredFarFactor, blur);
  return {
      blur,
      std::clamp(1.05 * facet_size, kNarrowestRamp, 1.0),
      far_weight,
      kPyramidGain * far_weight,
      kWasteCost,
      has_foci ? static_cast<std::size_t>(std::lround(kLevelsHiddenFromFoci * blur * blur)) : 0};
}

/// A slope moves light, and a curvature changes its density.
Stiffness CausticLoss::stiffness(double blur) const {
  return {0, kPyramidGain * form(blur).far_weight * lever * lever, lever * lever * cell * cell};
}

}  // namespace bumpfit
