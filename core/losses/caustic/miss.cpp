#include "core/losses/caustic/miss.hpp"

#include <fmt/format.h>

#include "core/base/statistics.hpp"
#include "core/losses/caustic/trace.hpp"
#include "core/optics/camera.hpp"

namespace bumpfit {
namespace {

/// A miss is plain on this many pixels along the picture.
constexpr std::size_t kCoarsePixels = 64;
/// A rough fit that has placed this share of the light, or explained it, is on its way.
constexpr double kRoughShare = 0.1;

std::size_t longer_side(const Raster& picture) { return std::max(picture.columns, picture.rows); }

/// Returns the share of the wanted light that arrives within about `reach` of its place, which is a
/// share of the picture's longer side.
double share_in_place(const PlacedPicture& target, const Raster& light, double reach) {
  const std::size_t pixels = std::min(longer_side(light), kCoarsePixels);
  const auto seen = [&](const Raster& values) {
    return blurred(resampled(values, pixels), reach * static_cast<double>(pixels)).values;
  };
  const std::vector<double> wanted = seen(target.picture);
  const std::vector<double> shown = seen(light);
  const std::vector<double> weights = resampled(target.weight_picture(), pixels).values;
  double met = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) met += weights[i] * std::min(shown[i], wanted[i]);
  return met / sum_of_products(weights, wanted);
}

double error_on(std::size_t pixels, const PlacedPicture& target, Raster light) {
  for (std::size_t i = 0; i < light.values.size(); ++i)
    light.values[i] = std::sqrt(target.weight(i)) * (light.values[i] - target.picture.values[i]);
  const std::vector<double> errors = resampled(light, pixels).values;
  return std::sqrt(sum_of_products(errors, errors));
}

/// A young design gains first in the broad tones and a picture of even tone only in the fine ones,
/// so a gain at any scale counts.
bool beats_level_plate(const Part& part, const CausticScene& scene, const Raster& light) {
  // A finished design that leaves this share of the error at every scale shows nothing.
  constexpr double kNoVisibleGain = 0.9;
  const double no_gain = part.is_rough ? kNoGain : kNoVisibleGain;
  Surface top = part.top;
  constexpr std::size_t kFewestPixels = 4;
  std::ranges::fill(top.heights, scene.middle[2]);
  // This many rays leave under 1% of noise on the coarser pixels, where a gain shows first.
  constexpr double kRays = 0x1p21;
  constexpr double kRaysPerPixel = 1024;
  const Raster level =
      trace_light(top, scene, std::min(kRays, kRaysPerPixel * scene.film.count())).image;
  for (std::size_t pixels = longer_side(light); pixels >= kFewestPixels; pixels /= 2) {
    if (error_on(pixels, scene.target, light) < no_gain * error_on(pixels, scene.target, level))
      return true;
  }
  return false;
}

}  // namespace

std::string miss_of_light(const Part& part, const CausticScene& scene, const LossCheck& check,
                          bool draws_dots) {
  // Light that lands within this share of the picture of its place still draws its outline.
  constexpr double kReach = 0.05;
  // A spot with less than this share of its light has no lenslet.
  constexpr double kDarkSpot = 0.1;
  // A part with less error than this shows its picture, even if a level plate does too.
  constexpr double kGoodError = 0.05;
  const double pitch =
      draws_dots && part.bumps > 0 && scene.spots.empty() ? 1 / std::sqrt(part.bumps) : 0;
  const double share = share_in_place(scene.target, check.image, std::max(kReach, pitch / 2));
  if (!(share >= (part.is_rough ? kRoughShare : 0.5))) {
    return fmt::format(
        R"(most of the light misses the picture: only {:.0f}% lands near its place; allow more steps, a smaller "size" or a greater "distance", and check the limits)",
        100 * share);
  }
  if (!scene.spots.empty() && !(check.score("weakest_spot") >= kDarkSpot)) {
    return fmt::format(
        "the weakest spot gets only {:.0f}% of its light; each needs a lenslet, and must lie where "
        "the plate can aim",
        100 * check.score("weakest_spot"));
  }
  if (check.score("relative_error") < kGoodError || beats_level_plate(part, scene, check.image))
    return {};
  return "the part shows the picture no better than a level plate; allow more steps, and check "
         "the limits, field.fixed and field.bounds";
}

std::string miss_of_photograph(const Part& part, const Photograph& photograph,
                               const LossCheck& check) {
  // Noise and a real lenslet's faults leave less than this share of the variance.
  constexpr double kMostUnexplained = 0.25;
  const double unexplained = check.score("unexplained");
  const bool is_rough = part.is_rough && !photograph.is_gapless;
  if (!(unexplained <= (is_rough ? 1 - kRoughShare : kMostUnexplained))) {
    return fmt::format(
        R"(the surface leaves {:.0f}% of the photograph's variance unexplained; crop away a wide dark border, and check the bumps' count and profile, and "distance", "size", "encoding", "aperture" and "mask")",
        100 * unexplained);
  }
  if (part.is_rough || photograph.is_gapless || check.score("blur") <= Camera::kMostBlur) return {};
  return fmt::format(
      R"(the photograph is blurred by more than the {} pixels that the fit allows; lower "resolution")",
      Camera::kMostBlur);
}

double lost_to_blur(const Raster& picture, double width) {
  // A disc spreads light as widely as a Gaussian whose deviation is this share of its width.
  constexpr double kSigmaPerWidth = 0.25;
  const auto variance = [](const std::vector<double>& values) {
    return sum_of_products(values, values) / static_cast<double>(values.size()) -
           std::pow(mean_of(values), 2);
  };
  Raster centered = picture;
  const double mean = mean_of(picture.values);
  for (double& value : centered.values) value -= mean;
  const double whole = variance(centered.values);
  // An even picture has nothing to lose.
  if (whole < 1e-6 * mean * mean) return 0;
  return 1 - variance(blurred(centered, kSigmaPerWidth * width).values) / whole;
}

}  // namespace bumpfit
