#include "core/job/optics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/mesh/orientation.hpp"
#include "core/scene/light_path.hpp"

namespace bumpfit {
namespace {

const CausticLossConfig& config_of(const Job& job, std::size_t index) {
  return *job.config.losses[index].caustic();
}

/// All entries describe one part, so any of them may state its thickness.
std::optional<double> stated_thickness(const Job& job) {
  std::optional<double> thickness;
  for (std::size_t k = 0; k < job.config.losses.size(); ++k) {
    const CausticLossConfig* config = job.config.losses[k].caustic();
    if (config == nullptr || !config->thickness) continue;
    if (thickness && thickness != config->thickness)
      fail_loss(job, k, ".thickness",
                "differs from an earlier entry's, but the part has one underside");
    thickness = config->thickness;
  }
  return thickness;
}

void place_part(const Job& job, std::size_t index, CausticScene& scene, Notes& notes) {
  Range heights{kInfinity, -kInfinity};
  for (const Vec3& position : job.mesh.positions)
    heights.include(position[component(job.surface.up)]);
  scene.middle = {job.surface.box.middle().x, job.surface.box.middle().y, heights.high};
  const std::optional<double> thickness = stated_thickness(job);
  if (thickness) scene.underside = heights.high - *thickness;
  if (heights.low == heights.high || !is_closed(job.mesh)) return;
  const double own = heights.high - heights.low;
  if (thickness && std::abs(*thickness - own) > 1e-6 * own)
    fail_loss(job, index, ".thickness",
              fmt::format("the mesh is a solid {:.6g} thick; remove this", own));
  scene.underside = heights.low;
  if (!scene.is_mirror)
    check_underside(job.mesh, job.surface.up, job.config.mesh.file.value_or(job.config.file),
                    notes);
}

void place_light(const Job& job, std::size_t index, CausticScene& scene) {
  const LightConfig& config = config_of(job, index).light;
  Light& light = scene.light;
  const double sense = scene.is_mirror ? -1 : 1;
  light = {{0, 0, sense}, {}, std::tan(config.angle / 2 * kRadiansPerDegree)};
  if (config.direction) light.direction = unit(upright(*config.direction, job.surface.up));
  if (config.position) {
    const Vec3 position = upright(*config.position, job.surface.up);
    light = {unit(scene.middle - position), position, config.diameter / 2};
  }
  if (scene.refracts_on_entry() && !scene.underside) {
    fail_loss(
        job, index, ".thickness",
        "is needed, as this light refracts at the underside; say how far that lies below the top");
  }
  const double face = scene.is_mirror ? scene.middle[2] : scene.underside.value_or(0);
  for (const Light& sample : source_samples(light, 64)) {
    if (sample.position && !(sense * (face - (*sample.position)[2]) > 0)) {
      fail_loss(
          job, index, ".light.position",
          fmt::format(scene.is_mirror ? fmt::runtime("must lie above the mirror, at height {:.6g}")
                                      : fmt::runtime("lies inside or above the slab; it must be "
                                                     "below the underside, at height {:.6g}"),
                      face));
    }
    if (!sample.position && !(sense * sample.direction[2] > 1e-3)) {
      fail_loss(job, index, ".light.direction",
                fmt::format("is the way that the light travels, and must point {}",
                            scene.is_mirror ? "down onto a mirror" : "up into a lens"));
    }
  }
}

void place_screen(const Job& job, std::size_t index, CausticScene& scene) {
  const CausticLossConfig& config = config_of(job, index);
  Screen& screen = scene.screen;
  if (config.screen) {
    scene.anchor = scene.middle;
    screen.center = upright(config.screen->center, job.surface.up);
    screen.normal = unit(upright(config.screen->normal, job.surface.up));
    const Vec3 usual_up = std::abs(screen.normal[2]) > 0.999 ? Vec3{0, 1, 0} : Vec3{0, 0, 1};
    screen.right = unit(cross(
        config.screen->up ? upright(*config.screen->up, job.surface.up) : usual_up, screen.normal));
    screen.up = cross(screen.normal, screen.right);
  } else {
    const Point center = config.picture.center.value_or(job.surface.box.middle());
    scene.anchor = {center.x, center.y, scene.middle[2]};
    screen.center = scene.anchor + Vec3{0, 0, config.distance};
  }
  if (!config.is_seen_from_front) screen.right = -1 * screen.right;
  if (!(dot(scene.middle - screen.center, screen.normal) > 0)) {
    fail_loss(job, index, ".screen.normal",
              "points away from the part, so the light cannot reach its lit side; turn it round");
  }
  if (aiming_slope(scene)) return;
  fail_loss(job, index, config.screen ? ".screen.center" : ".center",
            scene.is_mirror ? "the light cannot reach it; it must lie above the mirror"
                            : fmt::format("the light cannot reach it; it must lie above the lens, "
                                          "which turns light by under {:.0f} degrees",
                                          std::acos(1 / scene.ior) / kRadiansPerDegree));
}

void note_blur(const Job& job, std::size_t index, const CausticScene& scene, Notes& notes) {
  const double width = blur_width(scene);
  if (width == 0) return;
  const double across = scene.target.size().x / width;
  if (!(across >= 2)) {
    fail_loss(job, index, scene.light.position ? ".light.diameter" : ".light.angle",
              fmt::format("blurs every point to a width of {:.3g}, over half of the picture; use a "
                          "smaller source or a nearer screen",
                          width));
  }
  notes.remarks.push_back(
      fmt::format("losses.{}: the source blurs every point to a width of {:.3g}, or {:.3g} pixels, "
                  "so the picture can show about {:.0f} details across",
                  index, width, width / scene.target.pixel, across));
}

void warn_of_shade(std::size_t index, const CausticScene& scene, Notes& notes) {
  const Screen& screen = scene.screen;
  const Vec3 start = scene.middle - screen.center;
  const double way = dot(start, screen.normal) / dot(scene.light.direction, screen.normal);
  const Vec3 hit = start - way * scene.light.direction;
  const Point half = 0.5 * scene.target.size();
  if (way > 0 && (!scene.light.position || way < length(*scene.light.position - scene.middle)) &&
      std::abs(dot(hit, screen.right)) < half.x && std::abs(dot(hit, screen.up)) < half.y) {
    notes.warnings.push_back(fmt::format(
        "losses.{}: the screen stands between the light and the mirror, and its shadow is ignored; "
        R"(light the mirror at an angle, and move "center" or "screen")",
        index));
  }
}

}  // namespace

const CausticScene* first_caustic(const Job& job) {
  for (const Scene& scene : job.scenes) {
    if (const auto* caustic = std::get_if<CausticScene>(&scene)) return caustic;
  }
  return nullptr;
}

void set_up_optics(const Job& job, std::size_t index, CausticScene& scene, Notes& notes) {
  scene.is_mirror = config_of(job, index).is_mirror;
  scene.ior = config_of(job, index).ior;
  place_part(job, index, scene, notes);
  place_light(job, index, scene);
  place_screen(job, index, scene);
  note_blur(job, index, scene, notes);
  if (scene.is_mirror) warn_of_shade(index, scene, notes);
}

void check_underside(const Mesh& solid, Axis up, const std::filesystem::path& file, Notes& notes) {
  const double raised = raised_share_of_underside(solid, up);
  const std::string problem = fmt::format(
      "{:.1f}% of its underside is not flat and level, but light is traced as if it were",
      100 * raised);
  if (raised > 0.1)
    throw InputError(file, problem + "; use a slab with a flat underside, or its top alone");
  if (raised > 1e-3) notes.warnings.push_back(fmt::format("{}: {}", file.string(), problem));
}

double clearance_of(const Job& job, const CausticScene& scene) {
  const double thickness = scene.middle[2] - scene.underside.value_or(0);
  const double asked =
      job.config.exports.solid ? job.config.exports.solid->thickness.value_or(0) : 0;
  return asked > 0 && asked < thickness ? asked : 0.1 * thickness;
}

std::optional<double> underside_of(const Job& job) {
  return first_caustic(job) != nullptr ? first_caustic(job)->underside : std::nullopt;
}

std::optional<double> fixed_underside(const Job& job) {
  for (const Scene& scene : job.scenes) {
    const auto* caustic = std::get_if<CausticScene>(&scene);
    if (caustic != nullptr && (caustic->refracts_on_entry() || stated_thickness(job)))
      return caustic->underside;
  }
  return std::nullopt;
}

std::optional<std::string> collision(const Job& job, std::span<const Vec3> top) {
  for (std::size_t k = 0; k < job.scenes.size(); ++k) {
    const auto* scene = std::get_if<CausticScene>(&job.scenes[k]);
    if (scene == nullptr) continue;
    for (const Vec3& point : top) {
      if (dot(point - scene->screen.center, scene->screen.normal) <= 0) {
        return fmt::format("losses.{}.{}: the screen would be inside the {}; move it farther", k,
                           config_of(job, k).screen ? "screen" : "distance",
                           scene->is_mirror ? "mirror" : "lens");
      }
      if (scene->underside && point[2] <= *scene->underside)
        return fmt::format(
            "losses.{}.thickness: the top sinks through the underside; use a thicker part", k);
      if (scene->is_mirror && scene->light.position && point[2] >= (*scene->light.position)[2])
        return fmt::format(
            "losses.{}.light.position: the mirror rises as high as the light; move it farther", k);
    }
  }
  return std::nullopt;
}

Point aiming_tilt(const Job& job) {
  return first_caustic(job) != nullptr ? aiming_slope(*first_caustic(job)).value_or(Point{})
                                       : Point{};
}

}  // namespace bumpfit
