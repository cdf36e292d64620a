#include "core/losses/caustic/loss.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/memory.hpp"
#include "core/base/units.hpp"
#include "core/geometry/orientation.hpp"
#include "core/losses/caustic/bypass.hpp"
#include "core/losses/caustic/instructions.hpp"
#include "core/losses/caustic/keys.hpp"
#include "core/losses/caustic/light_path.hpp"
#include "core/losses/caustic/miss.hpp"
#include "core/losses/caustic/mitsuba_scene.hpp"
#include "core/losses/caustic/photograph.hpp"
#include "core/losses/caustic/trace.hpp"

namespace bumpfit {
namespace {

/// This is the wavelength of green light, in metres.
constexpr double kGreen = 550e-9;

std::optional<double> metres_per(const std::string& unit) {
  const std::optional<LengthUnit> known = length_unit(unit);
  return known ? std::optional(known->metres) : std::nullopt;
}

/// The export's underside then lies where the light was traced through it.
bool has_fixed_underside(const LossContext& context, const CausticScene& scene) {
  return scene.refracts_on_entry() || stated_thickness(context);
}

Clearance clearance_of(const LossContext& context, const CausticScene& scene) {
  const double usual = Clearance::kUsualShare * (scene.middle[2] - scene.underside.value_or(0));
  const double clearance =
      has_fixed_underside(context, scene) ? context.solid_thickness.value_or(usual) : usual;
  return {scene.underside, clearance, std::min(clearance, usual), context.surface};
}

/// Returns how many details can be told apart along the picture's longer side.
double count_details(const LossContext& context, const CausticScene& scene) {
  // A detail narrower than these shares of the two blurs changes nothing that can be seen.
  constexpr double kDiffractionShare = 0.4;
  constexpr double kSourceShare = 0.2;
  const std::optional<double> metres = metres_per(context.units);
  const double diffraction = metres ? std::sqrt(kGreen * scene.distance() / *metres) : 0;
  const double details =
      Box{{}, scene.wall.size()}.longer_side() /
      std::hypot(kDiffractionShare * diffraction, kSourceShare * blur_width(scene));
  if (metres) {
    context.notes.remarks.push_back(
        fmt::format("{}: diffraction blurs every point to about {:.2g} {}", context.key(),
                    diffraction, context.units));
  } else if (scene.light.radius == 0) {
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
Raster finest_picture(const LossContext& context, PictureKeys keys, double most_details) {
  // This low estimate counts the lattice, the canvas and their gradients.
  constexpr double kBytesPerPixel = 150;
  const DetailLattice& detail = context.model.shape.detail;
  const double side = context.domain.box.longer_side();
  const auto resolution = static_cast<double>(keys.resolution);
  // Bumps can be as narrow as the mesh allows, so up to four pixels to each of the picture's follow
  // it.
  const double details =
      detail.exists()
          ? std::max(side / detail.cell_at(detail.finest_level(side / most_details)),
                     std::min(resolution, most_details))
          : std::min(std::max(resolution, side / context.domain.spacing / 2), most_details);
  // Pixels finer than both the wall's bins and the mesh would show nothing more.
  const double pixels = std::min(
      2 * details, std::max(double{CausticScene::kWallBins}, side / context.domain.spacing));
  require_memory(kBytesPerPixel * pixels * pixels, context.config_name + ": the job",
                 fmt::format("lower {}.resolution", context.key()));
  keys.resolution = static_cast<std::size_t>(std::max(std::round(pixels), 4.0));
  return target_picture(context, keys).picture;
}

}  // namespace

const LossType CausticLoss::kType{.name = "caustic",
                                  .read = CausticSettings::read,
                                  .shows_picture = true,
                                  .relaxes = true,
                                  .wraps = false};

double CausticSettings::picture_bytes(const Input& target) const {
  // The pictures, their canvases and their rays were measured to take at least this much.
  constexpr double kBytesPerPixel = 150;
  return kBytesPerPixel * picture.pixel_count(target);
}

std::shared_ptr<const Loss> CausticSettings::prepare(const LossContext& context) const {
  return std::make_shared<CausticLoss>(context, *this);
}

CausticLoss::CausticLoss(const CausticScene& scene, const MovingSurface& surface, double clearance,
                         std::optional<double> spacing)
    : scene_(scene), clearance_(scene.underside, clearance, clearance, surface) {
  if (scene.photograph) {
    photo_ = {scene, surface};
  } else if (spacing) {
    picture_ = make_picture_levels(scene, surface, scene.wall.picture, *spacing, true);
  } else {
    rays_ = make_rays(scene, surface);
  }
}

CausticLoss::CausticLoss(const LossContext& context, const CausticSettings& settings)
    : scene_(make_scene(context, settings)),
      clearance_(clearance_of(context, scene_)),
      key_(context.key()),
      screen_key_(settings.screen ? "screen" : "distance"),
      units_(context.units),
      is_first_(&*std::ranges::find(context.entries, &kType, &LossSpec::type) == &context.entry()),
      cap_area_(context.model.rules().is_cap ? context.domain.area : 0),
      draws_dots_(cap_area_ > 0 || context.model.shape.reduce != Reduce::kSum) {
  std::optional<MovingSurface> windowed;
  if (scene_.window) keep_lit_facets(scene_, windowed.emplace(context.surface));
  const MovingSurface& surface = windowed ? *windowed : context.surface;
  if (scene_.photograph) {
    photo_ = {scene_, surface};
  } else if (scene_.spots.empty() && context.model.shape.reduce == Reduce::kSum) {
    // A surface must bend more finely than the picture that it throws, but not beyond twice.
    const double most_details = std::min(count_details(context, scene_),
                                         2.0 * static_cast<double>(settings.picture.resolution));
    advice.finest_cell = context.domain.box.longer_side() / most_details;
    remark_on_fineness(context, *advice.finest_cell);
    picture_ = make_picture_levels(scene_, surface,
                                   finest_picture(context, settings.picture, most_details),
                                   context.domain.spacing, context.model.shape.detail.exists());
  }
  // A mesh too thin for any cell of the lattice is traced by its facets too.
  if (picture_.levels.empty() && !scene_.photograph) rays_ = make_rays(scene_, surface);
  const std::size_t rays = rays_.rays.size() + photo_.rays[0].rays.size();
  if (rays == 0 && picture_.levels.empty())
    context.fail(".light", "is so oblique that none of it passes from the underside to the top");
  may_be_photograph_ = context.fits && scene_.spots.empty() && !scene_.photograph &&
                       !context.model.shape.detail.exists() &&
                       looks_measured(target_pixels(context));
  rays_.has_foci = cap_area_ > 0 && context.model.shape.reduce != Reduce::kSum;
  advice.has_residual = true;
  advice.is_far_from_quadratic = scene_.photograph.has_value();
  advice.tilt = aiming_slope(scene_);
  advice.sphere_per_focus = scene_.is_mirror ? -2 : scene_.ior - 1;
  if (scene_.photograph && !scene_.is_mirror && scene_.light.is_upright())
    advice.focusing_sphere = (scene_.ior - 1) * scene_.distance();
  advice.underside = scene_.underside;
  // A surface far from the screen needs gentler slopes, and only an underside stops it going there.
  advice.keeps_mean = !scene_.underside;
  if (has_fixed_underside(context, scene_)) {
    advice.fixed_underside = scene_.underside;
    // A top that starts below the least thickness is lifted to it.
    const double lift = *scene_.underside + context.solid_thickness.value_or(0) - scene_.middle[2];
    if (lift > 0) advice.offset = lift;
  }
  advice.facets =
      picture_.levels.empty() ? static_cast<double>(rays) : picture_.levels[0].constants.count;
  const std::string stem = is_first_ ? "scene" : fmt::format("scene-{}", context.index);
  advice.scene_files = {stem + ".xml"};
  if (!scene_.is_mirror) advice.scene_files.push_back(stem + "-stop.png");
}

std::vector<Point> CausticLoss::sites(Point tilt) const {
  std::vector<Point> centers;
  for (std::size_t k = 0; is_first_ && k < scene_.spots.size(); ++k)
    centers.push_back(origin_of(scene_, scene_.spots[k].place, tilt));
  return centers;
}

std::optional<std::string> CausticLoss::obstacle(std::span<const Vec3> top) const {
  for (const Vec3& point : top) {
    if (dot(point - scene_.screen.center, scene_.screen.normal) <= 0) {
      return fmt::format("{}.{}: the screen would be inside the {}; move it farther", key_,
                         screen_key_, scene_.is_mirror ? "mirror" : "lens");
    }
    if (scene_.underside && point[2] <= *scene_.underside)
      return key_ + ".thickness: the top sinks through the underside; use a thicker part";
    if (scene_.is_mirror && scene_.light.position && point[2] >= (*scene_.light.position)[2])
      return key_ + ".light.position: the mirror rises as high as the light; move it farther";
    if (scene_.is_mirror && !scene_.photograph && is_shaded(scene_, point)) {
      return key_ +
             R"(.light: the screen stands between the light and the mirror; light the mirror at an angle, with "direction" or "position", and move "center" or "screen")";
    }
  }
  return std::nullopt;
}

void CausticLoss::review(const Field& field, Notes& notes) const {
  // Below this the spot of a lenslet is set by diffraction more than by its shape.
  constexpr double kLeastFresnelNumber = 10;
  if (cap_area_ == 0 || field.bumps.empty()) return;
  const bool is_known = metres_per(units_).has_value();
  // Neighbours cut a cap down to its share of the plate.
  double aperture = cap_area_ / kPi / static_cast<double>(field.bumps.size());
  for (const Bump& bump : field.bumps) aperture = std::min(aperture, bump.radius_u * bump.radius_u);
  const double number = aperture * metres_per(units_).value_or(1e-3) / (kGreen * scene_.distance());
  if (number >= kLeastFresnelNumber) return;
  notes.warnings.push_back(
      fmt::format("{}: the smallest lenslet has a Fresnel number of {:.2g} in green "
                  "light{}, so diffraction will widen its spot beyond what "
                  "ray optics shows; use larger lenslets or a nearer screen",
                  key_, number, is_known ? "" : ", if lengths are in mm"));
}

void CausticLoss::accept(const Mesh& part, Axis up, const std::string& name) const {
  if (is_first_ && !scene_.is_mirror && is_closed(part))
    require_flat_underside(part, up, name, scene_.chamfer_share);
}

LossCheck CausticLoss::check(const Part& part, Notes& notes) const {
  // A design that has enough bumps for its picture stays below this error.
  constexpr double kPoorFit = 0.08;
  LossCheck check = trace_caustic(part.top, scene_);
  if (scene_.photograph) {
    check.miss = miss_of_photograph(part, check, photo_.variance);
  } else {
    check.miss = miss_of_light(part, scene_, check, draws_dots_);
    if (scene_.spots.empty()) add_bypass(part.top, scene_, check);
  }
  if (may_be_photograph_ && check.score("relative_error") > kPoorFit) {
    notes.remarks.push_back(
        key_ +
        R"(: if the target is a photograph of a real part's light, add "measured": true, which allows for ambient light, blur and clipping)");
  }
  const Vec3 foot{scene_.anchor[0], scene_.anchor[1], part.underside};
  check.scores.push_back({"underside_to_screen", length(scene_.screen.center - foot)});
  if (scene_.light.radius > 0) check.scores.push_back({"source_blur", blur_width(scene_)});
  return check;
}

std::vector<SweepStop> CausticLoss::sweep(const Surface& top) const {
  std::vector<SweepStop> stops;
  for (const double factor : {0.5, 0.75, 0.9, 1.0, 1.1, 1.25, 1.5}) {
    CausticScene moved = scene_;
    moved.screen.center = moved.anchor + factor * (moved.screen.center - moved.anchor);
    const LossCheck check = trace_caustic(top, moved);
    stops.push_back({moved.distance(), check, panels(check, {}, {})[1]});
  }
  return stops;
}

std::vector<Panel> CausticLoss::panels(const LossCheck& check, const Domain&,
                                       const std::vector<double>&) const {
  if (const auto& photograph = scene_.photograph) {
    std::vector<Panel> row = picture_panels(photograph->light, check.fine_image,
                                            std::ranges::max(photograph->light.values));
    blank_unweighted(row[2], photograph->weights);
    row[0].title = "Photograph";
    row[1].title = "Traced from the file";
    row[1].remark = fmt::format("ambient {:.2f}, blur {:.2f} pixels", check.score("ambient"),
                                check.score("blur"));
    row[2].remark = fmt::format("photo error {:.4f}", check.score("photo_error"));
    return row;
  }
  // The eye blurs a wall by about this many bins, and the rays' noise is gone by then.
  constexpr double kEyeSigma = 1;
  const bool is_fine = scene_.spots.empty();
  const Raster target = is_fine ? blurred(scene_.wall.picture, kEyeSigma) : scene_.target.picture;
  const Raster light = is_fine ? blurred(check.fine_image, kEyeSigma) : check.image;
  std::vector<Panel> row = picture_panels(target, light, std::ranges::max(target.values));
  row[1].title = "Traced from the file";
  row[1].remark = fmt::format("{:.1f}% of the light", 100 * check.score("efficiency"));
  if (is_fine && std::ranges::count(check.scores, "bypass", &Score::name) > 0)
    row[1].title = "Traced, with light around the part";
  row[2].remark =
      fmt::format("{} error {:.4f}", is_fine ? "wall" : "relative", check.scores[0].value);
  blank_unweighted(row[2], scene_.wall.weights);
  if (is_fine) add_enlargements(row);
  return row;
}

std::vector<Instruction> CausticLoss::instructions(double underside, Axis up,
                                                   const std::string& units) const {
  return optical_instructions(scene_, underside, up, units);
}

std::vector<SceneFile> CausticLoss::scene(const Surface& top, double underside, Axis up,
                                          const std::string& solid_name) const {
  return mitsuba_scene(scene_, top, underside, up, solid_name, advice.scene_files);
}

}  // namespace bumpfit
