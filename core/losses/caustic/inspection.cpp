#include "core/losses/caustic/inspection.hpp"

#include <fmt/format.h>

#include "core/base/groups.hpp"
#include "core/losses/caustic/lamp_scores.hpp"
#include "core/losses/caustic/miss.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {
namespace {

std::optional<std::string> obstacle_to(std::span<const Vec3> top, const CausticScene& scene,
                                       const std::string& key, const std::string& screen_key) {
  for (const Vec3& point : top) {
    if (dot(point - scene.screen.center, scene.screen.normal) <= 0) {
      return fmt::format("{}.{}: the screen would be inside the {}; move it farther", key,
                         screen_key, scene.is_mirror ? "mirror" : "lens");
    }
    if (scene.underside && point[2] <= *scene.underside)
      return key + ".thickness: the top sinks through the underside; use a thicker part";
    if (scene.is_mirror && scene.light.position && point[2] >= (*scene.light.position)[2])
      return fmt::format("{}.light.{}: the mirror rises as high as the light; move it farther", key,
                         scene.light.place_key);
    if (scene.is_mirror && !scene.photograph && is_shaded(scene, point)) {
      return key +
             R"(.light: the screen stands between the light and the mirror; light the mirror at an angle, with "direction" or "position", and move "center" or "screen")";
    }
  }
  return std::nullopt;
}

LossCheck traced_check(const Surface& top, const CausticScene& scene) {
  return (scene.photograph      ? check_photograph
          : scene.spots.empty() ? check_picture
                                : check_spots)(top, scene);
}

std::vector<Panel> traced_panels(const LossCheck& check, const CausticScene& scene) {
  std::vector<Panel> panels = (scene.photograph      ? panels_of_photograph
                               : scene.is_patch      ? panels_of_patch
                               : scene.spots.empty() ? panels_of_picture
                                                     : panels_of_spots)(check, scene);
  if (!check.colours.empty())
    std::ranges::move(panels_in_colour(check, scene), std::back_inserter(panels));
  return panels;
}

LossCheck check_caustic(const Part& part, const CausticScene& scene, bool draws_dots) {
  LossCheck check = traced_check(part.top, scene);
  check.miss = scene.photograph ? miss_of_photograph(part, *scene.photograph, check)
                                : miss_of_light(part, scene, check, draws_dots);
  if (!scene.photograph && scene.spots.empty()) {
    add_bypass(part.top, scene, check);
    add_dispersion(part.top, scene, check);
    add_tolerance(part.top, scene, check);
  }
  const Vec3 foot{scene.anchor[0], scene.anchor[1], part.underside};
  check.scores.push_back({"underside_to_screen", length(scene.screen.center - foot)});
  if (scene.light.has_size()) check.scores.push_back({"source_blur", blur_width(scene)});
  return check;
}

std::vector<SweepStop> sweep_screen(const Surface& top, const CausticScene& scene) {
  return mapped(std::array{0.5, 0.75, 0.9, 1.0, 1.1, 1.25, 1.5}, [&](double factor) {
    CausticScene moved = scene;
    moved.screen.center = moved.anchor + factor * (moved.screen.center - moved.anchor);
    const LossCheck check = traced_check(top, moved);
    return SweepStop{moved.distance(), check, traced_panels(check, moved)[1]};
  });
}

}  // namespace

Inspection inspect_caustic(const LossContext& context,
                           const std::shared_ptr<const CausticScene>& scene,
                           const std::string& screen_key) {
  // A design that has enough bumps for its picture stays below this error.
  constexpr double kPoorFit = 0.08;
  const FieldShape& shape = context.model.shape;
  const bool draws_dots = context.model.rules().is_cap || shape.reduce != Reduce::kSum;
  const bool may_be_photograph = context.fits && scene->spots.empty() && !scene->photograph &&
                                 !scene->is_patch && !shape.detail.exists() &&
                                 looks_measured(target_pixels(context));
  const std::string key = context.key();
  Inspection inspection;
  inspection.check = [=](const Part& part, Notes& notes) {
    LossCheck check = check_caustic(part, with_entrance(*scene, part.top), draws_dots);
    if (scene->is_mirror && check.has("bypass")) {
      notes.remarks.push_back(fmt::format(
          "{}: shade the screen, or the source adds {:.0f}% to the mirror's light there", key,
          100 * check.score("bypass")));
    }
    if (may_be_photograph && check.score("relative_error") > kPoorFit) {
      notes.remarks.push_back(
          key +
          R"(: if the target is a photograph of a real part's light, add "measured": true, which allows for ambient light, blur and clipping)");
    }
    return check;
  };
  inspection.panels = [=](const LossCheck& check, const Domain&, const std::vector<double>&) {
    return traced_panels(check, *scene);
  };
  inspection.residual = [=](const Surface&, const LossCheck& check) {
    return scene->photograph ? scene->target.residual(scene->photograph->light, check.fine_image)
                             : scene->target.residual(scene->target.picture, check.image);
  };
  inspection.obstacle = [=](std::span<const Vec3> top) {
    return obstacle_to(top, *scene, key, screen_key);
  };
  inspection.sweep = [=](const Surface& top) {
    return sweep_screen(top, with_entrance(*scene, top));
  };
  inspection.far_field = [=](const Surface& top) { return far_field(top, *scene); };
  return inspection;
}

}  // namespace bumpfit
