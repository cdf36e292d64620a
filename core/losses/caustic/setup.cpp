// From a caustic's keys to its scene, with the checks that its parts can work together.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/statistics.hpp"
#include "core/base/unit_names.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/losses/caustic/keys.hpp"
#include "core/losses/caustic/miss.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {
namespace {

/// The picture is square if it has a size, and else has the mesh's shape. Each spot is shared among
/// four pixels, so that it keeps its place.
PlacedPicture draw_spots(const LossContext& context, const CausticSettings& keys) {
  const Point shape = keys.picture.size
                          ? Point{1, 1}
                          : 1 / context.domain.box.longer_side() * context.domain.box.size();
  const auto pixels = [&](double share) {
    return static_cast<std::size_t>(
        std::max(std::round(share * static_cast<double>(keys.picture.resolution)), 2.0));
  };
  PlacedPicture placed = sized(
      context,
      {pixels(shape.x), pixels(shape.y), std::vector<double>(pixels(shape.x) * pixels(shape.y))},
      keys.picture);
  Raster& picture = placed.picture;
  const Point half = 0.5 * placed.size();
  for (std::size_t k = 0; k < keys.spots.size(); ++k) {
    const Spot& spot = keys.spots[k];
    if (std::abs(spot.place.x) > half.x || std::abs(spot.place.y) > half.y) {
      context.fail(
          fmt::format(".spots.{}", k),
          fmt::format(
              R"(lies outside the screen, which reaches {:.4g} right and {:.4g} up from its middle; move it, or raise "size")",
              half.x, half.y));
    }
    const Point p =
        1 / placed.pixel * Point{half.x + spot.place.x, half.y - spot.place.y} - Point{0.5, 0.5};
    for (const double x : {std::floor(p.x), std::floor(p.x) + 1}) {
      for (const double y : {std::floor(p.y), std::floor(p.y) + 1}) {
        const std::size_t column =
            std::min(static_cast<std::size_t>(std::max(x, 0.0)), picture.columns - 1);
        const std::size_t row =
            std::min(static_cast<std::size_t>(std::max(y, 0.0)), picture.rows - 1);
        picture.values[row * picture.columns + column] +=
            spot.weight * (1 - std::abs(p.x - x)) * (1 - std::abs(p.y - y));
      }
    }
  }
  return placed;
}

/// All entries describe one part, so any of them may state its thickness.
std::optional<double> stated_thickness(const LossContext& context) {
  std::optional<double> thickness;
  for (LossContext other = context; const LossSpec& entry : context.entries) {
    const auto* settings = dynamic_cast<const CausticSettings*>(entry.settings.get());
    if (settings == nullptr || !settings->thickness) continue;
    other.index = &entry - context.entries.data();
    if (thickness && thickness != settings->thickness)
      other.fail(".thickness", "differs from an earlier entry's, but the part has one underside");
    thickness = settings->thickness;
  }
  return thickness;
}

void place_part(const LossContext& context, CausticScene& scene) {
  const Range heights = bounds_of(context.mesh.positions)[component(context.domain.up)];
  scene.middle = {context.domain.box.middle().x, context.domain.box.middle().y, heights.high};
  const std::optional<double> thickness = stated_thickness(context);
  if (thickness) scene.underside = heights.high - *thickness;
  scene.has_stated_underside = thickness.has_value();
  if (heights.low == heights.high || !is_closed(context.mesh)) return;
  const double own = heights.high - heights.low;
  if (thickness && std::abs(*thickness - own) > 1e-6 * own)
    context.fail(".thickness", fmt::format("the mesh is a solid {:.6g} thick; remove this", own));
  scene.underside = heights.low;
  if (scene.is_mirror) return;
  // A chamfer raises less than this share of the underside.
  constexpr double kMostChamfer = 0.1;
  const Axis up = context.domain.up;
  require_flat_underside(context.mesh, up, context.mesh_name, kMostChamfer);
  scene.chamfer_share = raised_share_of_underside(context.mesh, up);
  // An exported solid is flat up to its rim.
  if (scene.chamfer_share <= OpticalBench::kRoundingShare || context.exports_solid) return;
  std::vector<Triangle> flat = triangles_of(context.mesh);
  const Surface all = surface_of(context.mesh, up);
  std::erase_if(flat, [&](const Triangle& t) {
    return std::ranges::any_of(t,
                               [&](Index v) { return all.heights[v] > heights.low + 1e-4 * own; });
  });
  scene.window = std::make_shared<Footprint>(all.points, flat);
  context.notes.remarks.push_back(fmt::format(
      "{}: {:.1f}% of its underside is a chamfer, whose light is left out of the design",
      context.mesh_name, 100 * scene.chamfer_share));
}

void place_aperture(const LossContext& context, const Disc& aperture, CausticScene& scene) {
  const Surface& top = context.surface();
  Footprint window = scene.window ? *scene.window : Footprint(top.points, top.triangles);
  if (!window.crop(aperture))
    context.fail(".aperture", "leaves none of the part open; give it in the mesh's coordinates");
  scene.aperture = aperture;
  scene.window = std::make_shared<Footprint>(std::move(window));
}

void place_light(const LossContext& context, const Source& source, CausticScene& scene) {
  const double sense = scene.is_mirror ? -1 : 1;
  scene.light = source.light({scene.middle, context.domain.up, sense,
                              std::get_if<Photometry>(&context.entry().emission.data)});
  if (scene.light.lumens && !scene.metres) {
    context.notes.remarks.push_back(fmt::format(
        R"({}: there are no lux, since "units" is not one of {})", context.key(), kUnitSymbols));
  }
  const std::string key = ".light." + scene.light.place_key;
  if (scene.refracts_on_entry() && !scene.underside) {
    context.fail(
        ".thickness",
        "is needed, as this light refracts at the underside; say how far that lies below the top");
  }
  const double face = scene.is_mirror ? scene.middle[2] : scene.underside.value_or(0);
  for (const Emitter& sample : scene.light.emitters(64)) {
    if (sample.position && !(sense * (face - (*sample.position)[2]) > 0)) {
      context.fail(
          key,
          fmt::format(scene.is_mirror ? fmt::runtime("must lie above the mirror, at height {:.6g}")
                                      : fmt::runtime("lies inside or above the slab; it must be "
                                                     "below the underside, at height {:.6g}"),
                      face));
    }
    if (!sample.position && !(sense * sample.direction[2] > 1e-3)) {
      context.fail(key, fmt::format("is the way that the light travels, and must point {}",
                                    scene.is_mirror ? "down onto a mirror" : "up into a lens"));
    }
  }
}

void require_aimed_lamp(const LossContext& context, const CausticScene& scene) {
  // A lamp that is dimmer than this share of its mean towards all of the part points elsewhere.
  constexpr double kDim = 1e-4;
  constexpr std::size_t kPlaces = 17;
  if (!scene.light.emission) return;
  const Box& box = context.domain.box;
  const double face = scene.is_mirror ? scene.middle[2] : scene.underside.value();
  const auto intensities = row_by_row(kPlaces, kPlaces, [&](double x, double y) {
    const Point p = box.low + 1.0 / (kPlaces - 1) * Point{x * box.size().x, y * box.size().y};
    return scene.light.intensity(unit(Vec3{p.x, p.y, face} - scene.light.position.value()));
  });
  if (std::ranges::max(intensities) < kDim * scene.light.flux / (4 * kPi))
    context.fail(".light.axis", "the lamp sends no light towards the part; turn it");
}

void place_screen(const LossContext& context, const CausticSettings& keys, CausticScene& scene) {
  Screen& screen = scene.screen;
  if (keys.screen) {
    scene.anchor = scene.middle;
    screen.center = upright(keys.screen->center, context.domain.up);
    screen.normal = unit(upright(keys.screen->normal, context.domain.up));
    const Vec3 usual_up = std::abs(screen.normal[2]) > 0.999 ? Vec3{0, 1, 0} : Vec3{0, 0, 1};
    screen.right = unit(cross(
        keys.screen->up ? upright(*keys.screen->up, context.domain.up) : usual_up, screen.normal));
    screen.up = cross(screen.normal, screen.right);
  } else {
    const Point center = keys.picture.center.value_or(context.domain.box.middle());
    scene.anchor = {center.x, center.y, scene.middle[2]};
    screen.center = scene.anchor + Vec3{0, 0, keys.distance};
  }
  if (!keys.is_seen_from_front) screen.right = -1 * screen.right;
  if (!(dot(scene.middle - screen.center, screen.normal) > 0)) {
    context.fail(
        ".screen.normal",
        "points away from the part, so the light cannot reach its lit side; turn it round");
  }
  if (aiming_slope(scene)) return;
  context.fail(keys.screen ? ".screen.center" : ".center",
               scene.is_mirror
                   ? "the light cannot reach it; it must lie above the mirror"
                   : fmt::format("the light cannot reach it; it must lie above the lens, "
                                 "which turns light by under {:.0f} degrees",
                                 std::acos(1 / scene.ior) / kRadiansPerDegree));
}

void note_blur(const LossContext& context, const CausticScene& scene) {
  const double width = blur_width(scene);
  if (width == 0) return;
  const double across = scene.target.size().x / width;
  const std::string cure =
      fmt::format("use a smaller source, or bring the screen within {:.3g} of the part",
                  scene.distance() * across / kLeastDetails);
  const bool is_coarse =
      across < kLeastDetails && scene.spots.empty() && !scene.photograph && !scene.is_patch;
  if (scene.is_patch && !(across >= 2)) {
    context.fail(
        ".light." + scene.light.size_key,
        fmt::format("blurs every point to a width of {:.3g}, over half of the patch; use a "
                    "smaller source, a wider patch, or a top that is farther from the lamp",
                    width));
  }
  if (!(across >= 2) ||
      (is_coarse && context.fits &&
       lost_to_blur(scene.target.picture, width / scene.target.pixel) > kMostLostToBlur)) {
    context.fail(".light." + scene.light.size_key,
                 fmt::format("blurs every point to a width of {:.3g}, and the picture past "
                             "recognition; {}",
                             width, cure));
  }
  if (is_coarse)
    context.notes.warnings.push_back(
        fmt::format("{}: for a sharper picture, {}", context.key(), cure));
  context.notes.remarks.push_back(
      fmt::format("{}: the source blurs every point to a width of {:.3g}, or {:.3g} pixels, "
                  "so the picture can show about {:.0f} details across",
                  context.key(), width, width / scene.target.pixel, across));
}

/// Makes a picture's light sum to 1, and returns its sum before.
double normalize_light(Raster& picture) {
  const double sum = sum_of(picture.values);
  for (double& value : picture.values) value /= sum;
  return sum;
}

}  // namespace

PlacedPicture CausticSettings::placed(const LossContext& context, std::size_t resolution) const {
  PictureKeys keys = picture;
  keys.resolution = resolution;
  if (!patch) return target_picture(context, keys);
  // The longer side follows from the shorter one's whole pixels, which keeps the proportions best.
  const double aspect = std::max(patch->x / patch->y, patch->y / patch->x);
  if (aspect > static_cast<double>(picture.resolution))
    context.fail(".patch", "is narrower than one pixel; widen it, or raise \"resolution\"");
  const double shorter = std::max(std::round(static_cast<double>(resolution) / aspect), 1.0);
  auto columns = static_cast<std::size_t>(std::round(shorter * aspect));
  auto rows = static_cast<std::size_t>(shorter);
  if (patch->x < patch->y) std::swap(columns, rows);
  keys.size = keys.size.value_or(patch->x);
  return sized(context, {columns, rows, std::vector(columns * rows, 1.0)}, keys);
}

CausticScene make_scene(const LossContext& context, const CausticSettings& settings) {
  context.require_faces();
  CausticScene scene;
  std::size_t resolution = settings.picture.resolution;
  if (settings.is_measured) {
    // A camera's pixels cannot be divided.
    const Pixels& pixels = target_pixels(context);
    resolution = std::min(resolution, std::max(pixels.columns, pixels.rows));
  }
  scene.target =
      settings.spots.empty() ? settings.placed(context, resolution) : draw_spots(context, settings);
  if (settings.is_measured) scene.photograph = photograph_of(context, scene.target);
  const double sum = normalize_light(scene.target.picture);
  const Raster& picture = scene.target.picture;
  scene.film = {static_cast<int>(picture.columns), static_cast<int>(picture.rows),
                scene.target.pixel, std::ranges::max(picture.values)};
  for (const Spot& spot : settings.spots) scene.spots.push_back({spot.place, spot.weight / sum});
  if (scene.spots.empty()) {
    scene.wall = settings.placed(context, CausticScene::kWallBins);
    normalize_light(scene.wall.picture);
    const Range tones = range_of(scene.wall.picture.values);
    scene.is_patch = !scene.photograph && tones.size() <= 1e-6 * tones.high;
  }
  scene.is_mirror = settings.is_mirror;
  scene.ior = settings.ior;
  scene.abbe = settings.material ? settings.abbe.value_or(settings.material->abbe) : settings.abbe;
  scene.metres = metres_in(context.units);
  place_part(context, scene);
  if (settings.aperture) place_aperture(context, *settings.aperture, scene);
  place_light(context, *settings.light, scene);
  require_aimed_lamp(context, scene);
  place_screen(context, settings, scene);
  note_blur(context, scene);
  // Each pixel needs the light of eight facets, wherever that comes from. A patch's blur hides
  // them.
  if (scene.spots.empty() && !(scene.is_patch && scene.light.has_size()))
    check_fineness(context, 0.5 * std::sqrt(context.domain.area / scene.film.count()));
  return scene;
}

}  // namespace bumpfit
