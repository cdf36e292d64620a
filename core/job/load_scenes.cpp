#include "core/job/load_scenes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/mesh/orientation.hpp"
#include "core/raster/picture.hpp"

namespace bumpfit {
namespace {

constexpr double kReliefRange = 0.4;
constexpr double kLoneReliefSway = 10;  // degrees

double sum_of(const Raster& picture) {
  return std::accumulate(picture.values.begin(), picture.values.end(), 0.0);
}

PlacedPicture place(const Job& job, std::size_t index, const PictureConfig& config,
                    const LitSurface& surface) {
  if (surface.triangles.empty()) {
    throw InputError(
        job.config.file,
        fmt::format("losses.{}: light needs faces to meet, but the mesh has none facing up; "
                    "use a mesh or a grid, not a point cloud",
                    index));
  }
  PlacedPicture placed{read_picture(config.target, config.resolution, config.invert),
                       config.center.value_or(job.surface.box.middle())};
  if (sum_of(placed.picture) == 0) {
    throw InputError(config.target,
                     fmt::format("is all black{}, so there is nothing to show; {}",
                                 config.invert ? " once inverted" : "",
                                 "use a picture with some light, or change \"invert\""));
  }
  const Point fit = job.surface.box.size();
  const Point pixels = placed.size();
  placed.pixel =
      config.size ? *config.size / pixels.x : std::min(fit.x / pixels.x, fit.y / pixels.y);
  return placed;
}

void check_fineness(const Job& job, std::size_t index, double needed, Notes& notes) {
  if (job.surface.spacing <= 1.01 * needed) return;
  const Point size = job.surface.box.size();
  const std::string cure =
      job.config.mesh.grid
          ? fmt::format(R"("vertices": [{:.0f}, {:.0f}])", std::ceil(size.x / needed - 1e-6) + 1,
                        std::ceil(size.y / needed - 1e-6) + 1)
          : fmt::format(R"("refine": {{"edge": {:.3g}}})", 1.4 * needed);
  notes.warnings.push_back(
      fmt::format("losses.{}: the mesh is too coarse for the picture: its vertices lie {:.3g} "
                  "apart, and should lie {:.3g} or less; use {}, or a lower \"resolution\"",
                  index, job.surface.spacing, needed, cure));
}

}  // namespace

LitSurface lit_surface(const Job& job) {
  const Axis up = job.surface.up;
  LitSurface lit;
  for (const Vec3& position : job.mesh.positions) {
    lit.points.push_back(plane_point(position, up));
    lit.heights.push_back(position[component(up)]);
  }
  lit.movers.assign(lit.points.size(), Facet::kStill);
  lit.moving_points = job.surface.vertices.size();
  for (Index i = 0; i < lit.moving_points; ++i) {
    lit.movers[job.surface.vertices[i]] = i;
    lit.heights[job.surface.vertices[i]] = job.surface.base[i] + job.problem.scales.datum;
  }
  lit.triangles = top_triangles(job.mesh, up);
  lit.rise = job.problem.scales.height;
  return lit;
}

CausticScene load_scene(const Job& job, std::size_t index, const CausticLossConfig& config,
                        const LitSurface& surface, Notes& notes) {
  CausticScene scene{place(job, index, config.picture, surface), -kInfinity, config.distance,
                     config.ior};
  scene.target.is_mirrored = config.is_seen_from_front;
  const double sum = sum_of(scene.target.picture);
  for (double& value : scene.target.picture.values) value /= sum;
  for (const Vec3& position : job.mesh.positions)
    scene.top = std::max(scene.top, position[component(job.surface.up)]);
  // Eight facets' worth of light to a pixel, wherever the light comes from.
  check_fineness(
      job, index,
      0.5 * std::sqrt(job.surface.area / static_cast<double>(scene.target.picture.values.size())),
      notes);
  return scene;
}

ReliefScene load_scene(const Job& job, std::size_t index, const ReliefLossConfig& config,
                       const LitSurface& surface, Notes& notes) {
  const double azimuth = config.azimuth * kRadiansPerDegree;
  const double elevation = config.elevation * kRadiansPerDegree;
  ReliefScene scene;
  scene.target = place(job, index, config.picture, surface);
  scene.light = {std::sin(azimuth) * std::cos(elevation), std::cos(azimuth) * std::cos(elevation),
                 std::sin(elevation)};
  const Raster& picture = scene.target.picture;
  const double black =
      scene.light[2] - kReliefRange * sum_of(picture) / static_cast<double>(picture.values.size());
  scene.brightness = config.range.value_or(Range{black, black + kReliefRange});
  const auto reliefs = std::ranges::count_if(job.config.losses, [](const LossConfig& loss) {
    return std::holds_alternative<ReliefLossConfig>(loss.term);
  });
  scene.sway = config.sway.value_or(reliefs == 1 ? kLoneReliefSway : 0) * kRadiansPerDegree;
  check_fineness(job, index, scene.target.pixel, notes);
  return scene;
}

void check_screens(const Job& job, double highest) {
  for (std::size_t k = 0; k < job.scenes.size(); ++k) {
    const auto* scene = std::get_if<CausticScene>(&job.scenes[k]);
    if (scene == nullptr || highest < scene->top + scene->distance) continue;
    throw InputError(job.config.file,
                     fmt::format("losses.{}.distance: the screen would be inside the lens, which "
                                 "rises {:.4g} above the undisplaced surface; move it farther",
                                 k, highest - scene->top));
  }
}

}  // namespace bumpfit
