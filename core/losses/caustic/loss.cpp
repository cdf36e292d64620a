#include "core/losses/caustic/loss.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/memory.hpp"
#include "core/base/units.hpp"
#include "core/losses/caustic/array/survey.hpp"
#include "core/losses/caustic/inspection.hpp"
#include "core/losses/caustic/keys.hpp"
#include "core/losses/caustic/source_size.hpp"
#include "core/optics/dome.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {
namespace {

/// The top stays above `height`, and the penalty for sinking by `leeway` under it is severe.
struct Floor {
  double height, leeway;
};

/// The scene must have an underside.
Floor floor_of(const LossContext& context, const CausticScene& scene) {
  // This share of a part's thickness stays under its top, unless a config asks for more or less.
  constexpr double kUsualShare = 0.1;
  // The penalty yields a little, so it starts this share of the leeway higher.
  constexpr double kCushion = 0.25;
  const double usual = kUsualShare * (scene.middle[2] - scene.underside.value());
  const double clearance =
      scene.has_fixed_underside() ? context.solid_thickness.value_or(usual) : usual;
  const double leeway = std::min(clearance, usual);
  return {scene.underside.value() + clearance + kCushion * leeway, leeway};
}

Clearance clearance_of(const LossContext& context, const CausticScene& scene) {
  // A top that has sunk by the whole leeway everywhere costs ten times a useless picture.
  constexpr double kStiffness = 10;
  if (!scene.underside) return {};
  const auto [lowest, leeway] = floor_of(context, scene);
  const MovingSurface& surface = context.surface();
  std::vector<float> floor(surface.moving_points);
  for (std::size_t i = 0; i < surface.movers.size(); ++i) {
    if (surface.movers[i] == MovingSurface::kStill) continue;
    floor[surface.movers[i]] =
        static_cast<float>((lowest - surface.heights[i]) / surface.displacement);
  }
  return {floor, kStiffness * std::pow(surface.displacement / leeway, 2) /
                     static_cast<double>(floor.size())};
}

/// Returns how many details can be told apart along the picture's longer side.
double count_details(const LossContext& context, const CausticScene& scene) {
  // A detail narrower than these shares of the two blurs changes nothing that can be seen.
  constexpr double kDiffractionShare = 0.4;
  constexpr double kSourceShare = 0.2;
  const std::optional<double>& metres = scene.metres;
  const double diffraction = metres ? std::sqrt(kGreen * scene.distance() / *metres) : 0;
  const double details =
      Box{{}, scene.wall.size()}.longer_side() /
      std::hypot(kDiffractionShare * diffraction, kSourceShare * blur_width(scene));
  if (metres) {
    context.notes.remarks.push_back(
        fmt::format("{}: diffraction blurs every point to about {:.2g} {}", context.key(),
                    diffraction, context.units));
  } else if (!scene.light.has_size()) {
    context.notes.remarks.push_back(
        fmt::format(R"({}: diffraction is ignored, since "units" is not one of {})", context.key(),
                    kUnitSymbols));
  }
  return details;
}

void remark_on_fineness(const LossContext& context, double finest_cell) {
  const DetailLattice& detail = context.model.shape.detail;
  const int level = detail.exists() ? detail.finest_level(finest_cell) : 0;
  if (level == 0) return;
  const auto cells = static_cast<std::size_t>(std::max(detail.columns, detail.rows));
  context.notes.remarks.push_back(fmt::format(
      "{}: the blur and the resolution leave use for only {} of the detail's {} cells across",
      context.key(), divide_up(cells, std::size_t{1} << level), cells));
}

/// Returns the picture on the pixels of the finest level, which are finer than anything designed.
Raster finest_picture(const LossContext& context, const CausticSettings& settings,
                      double most_details) {
  const DetailLattice& detail = context.model.shape.detail;
  const double side = context.domain.box.longer_side();
  const auto resolution = static_cast<double>(settings.picture.resolution);
  // Bumps can be as narrow as the mesh allows, so the picture gets up to four times the pixels.
  const double details =
      detail.exists()
          ? std::max(side / detail.cell_at(detail.finest_level(side / most_details)),
                     std::min(resolution, most_details))
          : std::min(std::max(resolution, side / context.domain.spacing / 2), most_details);
  // Pixels finer than both the wall's bins and the mesh would show nothing more.
  const double pixels = std::min(
      2 * details, std::max(double{CausticScene::kWallBins}, side / context.domain.spacing));
  require_memory(kBytesPerPicturePixel * pixels * pixels, context.config_name + ": the job",
                 fmt::format("lower {}.resolution", context.key()));
  return settings.placed(context, static_cast<std::size_t>(std::max(std::round(pixels), 4.0)))
      .picture;
}

void add_patch_hints(const LossContext& context, const CausticScene& scene, const PatchLoss& patch,
                     Hints& hints) {
  // The skirt starts this share of the thickness above the floor, so that no limit holds it yet.
  constexpr double kSkirtShare = 0.05;
  hints.finest_cell = patch.finest_cell;
  // A mesh that has a shape of its own is its own start.
  if (context.surface().height_range().size() > 0) return;
  const double thickness = scene.middle[2] - scene.underside.value();
  hints.start = dome_over(scene, context.domain.box, patch.rays.usual_slant,
                          floor_of(context, scene).height + kSkirtShare * thickness);
}

CausticLoss::OfLight loss_of_light(const LossContext& context, const CausticSettings& settings,
                                   const CausticScene& scene, Hints& hints) {
  std::optional<MovingSurface> windowed;
  if (scene.window) keep_lit_facets(scene, windowed.emplace(context.surface()));
  const MovingSurface& surface = windowed ? *windowed : context.surface();
  if (scene.photograph) return PhotographLoss(scene, surface);
  const FieldShape& shape = context.model.shape;
  if (scene.spots.empty() && shape.reduce == Reduce::kSum) {
    const bool needs_dome = PatchLoss::suits(scene, context.domain.box);
    if (needs_dome && !shape.detail.exists() && context.fits) {
      context.notes.remarks.push_back(
          context.key() +
          R"(: so near a lamp needs a dome, which only "field": {"detail": {"cells": 96}} finds)");
    }
    if (needs_dome && shape.detail.exists()) {
      PatchLoss patch(scene, surface, context.domain.spacing);
      if (patch.ray_count() > 0) {
        add_patch_hints(context, scene, patch, hints);
        return patch;
      }
    }
    // A surface must bend more finely than the picture that it throws, but not beyond twice.
    const double most_details = std::min(count_details(context, scene),
                                         2.0 * static_cast<double>(settings.picture.resolution));
    hints.finest_cell = context.domain.box.longer_side() / most_details;
    remark_on_fineness(context, *hints.finest_cell);
    PictureLoss picture(with_point_source(scene), surface,
                        sharpened_for(scene, finest_picture(context, settings, most_details)),
                        context.domain.spacing, shape.detail.exists());
    // A mesh too thin for any cell of the lattice is traced by its facets.
    hints.has_uneven_stiffness = picture.ray_count() > 0;
    if (picture.ray_count() > 0) return picture;
  }
  return SpotLoss(scene, surface, context.model.rules().is_cap && shape.reduce != Reduce::kSum);
}

Hints hints_of(const LossContext& context, const std::shared_ptr<const CausticScene>& scene) {
  // A surface far from the screen needs gentler slopes, and only an underside stops it going there.
  Hints hints{.tilt = aiming_slope(*scene),
              .is_far_from_quadratic = scene->photograph.has_value(),
              .keeps_mean = !scene->underside};
  if (scene->photograph && !scene->is_mirror && scene->light.is_upright())
    hints.focusing_sphere = scene->sphere_per_focus() * scene->distance();
  if (scene->has_fixed_underside()) {
    hints.fixed_underside = scene->underside;
    // A top that starts below the least thickness is lifted to it.
    const double lift =
        scene->underside.value() + context.solid_thickness.value_or(0) - scene->middle[2];
    if (lift > 0) hints.offset = lift;
  }
  hints.sites = [scene](Point tilt) {
    return mapped(scene->spots,
                  [&](const Spot& spot) { return origin_of(*scene, spot.place, tilt); });
  };
  return hints;
}

}  // namespace

const LossType CausticLoss::kType{"caustic", "Throw a picture on a screen.",
                                  new_settings<CausticSettings>};

PreparedLoss CausticSettings::prepare(const LossContext& context) const {
  context.require_no_wrap();
  if (fits_aperture)
    context.fail(".aperture", "can be fitted only to a photograph whose weight is above 0");
  const auto scene = std::make_shared<CausticScene>(make_scene(context, *this));
  Hints hints = hints_of(context, scene);
  if (scene->photograph) {
    const Evidence evidence = evidence_of(context);
    scene->photograph->is_gapless = evidence.is_gapless;
    hints.least_measured_radius = evidence.least_measured_radius;
  }
  const auto loss = std::make_shared<CausticLoss>(loss_of_light(context, *this, *scene, hints),
                                                  clearance_of(context, *scene));
  hints.facets = std::visit([](const auto& own) { return own.ray_count(); }, loss->light);
  if (hints.facets == 0)
    context.fail(".light", "is so oblique that none of it passes from the underside to the top");
  return {loss, std::move(hints), inspect_caustic(context, scene, screen ? "screen" : "distance"),
          nullptr, scene};
}

}  // namespace bumpfit
