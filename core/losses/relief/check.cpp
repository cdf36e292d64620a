#include <fmt/format.h>

#include "core/geometry/plane_fit.hpp"
#include "core/losses/relief/shade.hpp"

namespace bumpfit {
namespace {

/// Returns how many times brighter the picture's brightest tone comes out than its darkest. A line
/// is fitted through all pixels, so that noise and shadows add nothing.
double contrast_of(const ReliefScene& scene, const std::vector<double>& shown) {
  // A matte surface reflects some light into its own shadows, so no higher contrast is claimed.
  constexpr double kMostContrast = 100;
  const std::vector<double>& target = scene.target.picture.values;
  PlaneFit fit;
  for (std::size_t i = 0; i < target.size(); ++i) {
    if (!std::isnan(shown[i]) && scene.target.weight(i) > 0)
      fit.add({target[i], 0}, scene.brightness.low + scene.brightness.size() * shown[i]);
  }
  const Range tones = range_of(target);
  const double white = fit.height_at({tones.high, 0}, fit.slope());
  return white > 0
             ? white / std::max(fit.height_at({tones.low, 0}, fit.slope()), white / kMostContrast)
             : 1;
}

LossCheck check_relief(const Part& part, const ReliefScene& setup) {
  ShadedRelief shaded = shade_relief(part.top, setup);
  const Raster& target = setup.target.picture;
  const double contrast = contrast_of(setup, shaded.image_with_shadows);
  // A relief with less error than this shows its picture, even if a level plate does too.
  constexpr double kGoodError = 0.02;
  const bool misses = !(shaded.rmse < std::max(kNoGain * shaded.level_rmse, kGoodError));
  return {{{"rmse", shaded.rmse},
           {"rmse_with_shadows", shaded.rmse_with_shadows},
           {"shadowed", shaded.shadowed},
           {"contrast", contrast}},
          {target.columns, target.rows, std::move(shaded.image_with_shadows)},
          {},
          {},
          misses ? "the part shows the picture no better than a level plate; allow more steps, and "
                   "check the limits"
                 : ""};
}

std::vector<Panel> relief_panels(const LossCheck& check, const ReliefScene& setup) {
  std::vector<Panel> row = picture_panels(setup.target.picture, check.image, 1);
  row[1].title = "Shaded from the file";
  // The light is shown as it is, from black to a facet that faces the lamp, and not stretched.
  for (double& value : row[1].values.values)
    value = setup.brightness.low + setup.brightness.size() * value;
  row[1].remark = fmt::format("true brightness, contrast {:.2g} to 1", check.score("contrast"));
  blank_unweighted(row[2], setup.target.weights);
  row[2].units = "of the range";
  row[2].remark = fmt::format("RMSE {:.4f}", check.score("rmse_with_shadows"));
  return row;
}

std::vector<Instruction> relief_instructions(const ReliefScene& setup) {
  const Vec3& to_light = setup.light;
  return {{"Material", "Opaque, pale and of one colour."},
          {"Finish", "Matte. A gloss spoils the picture."},
          {"Facing", "The shaped face looks at the light and at the viewer."},
          {"Light",
           fmt::format(
               "Far away, {:.0f} degrees above the plate, and {:.0f} degrees clockwise "
               "from the picture's top.",
               std::asin(to_light[2]) / kRadiansPerDegree,
               std::fmod(std::atan2(to_light[0], to_light[1]) / kRadiansPerDegree + 360, 360))}};
}

}  // namespace

Inspection inspect_relief(ReliefScene given) {
  const auto scene = std::make_shared<const ReliefScene>(std::move(given));
  return {.check = [scene](const Part& part, Notes&) { return check_relief(part, *scene); },
          .panels = [scene](const LossCheck& check, const Domain&,
                            const std::vector<double>&) { return relief_panels(check, *scene); },
          .residual =
              [scene](const Surface&, const LossCheck& check) {
                return scene->target.residual(scene->target.picture, check.image);
              },
          .instructions = relief_instructions(*scene)};
}

}  // namespace bumpfit
