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
constexpr double kNarrowestRamp = 0.6;  // pixels

}  // namespace

CausticForm CausticLoss::form(double blur) const {
  const double far_weight = kFarWeight * std::pow(kBlurredFarFactor, blur);
  return {blur, std::clamp(1.05 * facet_size, kNarrowestRamp, 1.0), far_weight,
          kPyramidGain * far_weight, kWasteCost};
}

/// A slope s moves light by (ior - 1) gap s, and a curvature changes its density likewise.
Stiffness CausticLoss::stiffness(double blur) const {
  const double lever = (ior - 1) * gap * pixels_per_rise * pixel;
  return {0, kPyramidGain * form(blur).far_weight * lever * lever, lever * lever * pixel * pixel};
}

}  // namespace bumpfit
