#include "core/job/load_scenes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/job/optics.hpp"
#include "core/mesh/orientation.hpp"
#include "core/raster/picture.hpp"

namespace bumpfit {
namespace {

constexpr double kReliefRange = 0.4;
constexpr double kLoneReliefSway = 10;  // degrees

double sum_of(const Raster& picture) {
  return std::accumulate(picture.values.begin(), picture.values.end(), 0.0);
}

void require_faces(const Job& job, std::size_t index, const LitSurface& surface) {
  if (!surface.triangles.empty()) return;
  fail_loss(job, index, "",
            "light needs faces to meet, but the mesh has none facing up; use a mesh or a grid, not "
            "a point cloud");
}

PlacedPicture sized(const Job& job, Raster picture, const PictureConfig& config) {
  PlacedPicture placed{std::move(picture), {}};
  const Point fit = job.surface.box.size();
  const Point pixels = placed.size();
  placed.pixel =
      config.size ? *config.size / pixels.x : std::min(fit.x / pixels.x, fit.y / pixels.y);
  return placed;
}

PlacedPicture load_picture(const Job& job, const PictureConfig& config) {
  Raster picture = read_picture(config.target, config.resolution, config.invert);
  if (sum_of(picture) == 0) {
    throw InputError(config.target,
                     fmt::format("is all black{}, so there is nothing to show; {}",
                                 config.invert ? " once inverted" : "",
                                 "use a picture with some light, or change \"invert\""));
  }
  return sized(job, std::move(picture), config);
}

/// The picture is square if it has a size, and else has the mesh's shape. Each spot is shared among
/// four pixels, so that it keeps its place.
PlacedPicture draw_spots(const Job& job, std::size_t index, const CausticLossConfig& config) {
  const Point shape = config.picture.size
                          ? Point{1, 1}
                          : 1 / job.surface.box.longer_side() * job.surface.box.size();
  const auto pixels = [&](double share) {
    return static_cast<std::size_t>(
        std::max(std::round(share * static_cast<double>(config.picture.resolution)), 2.0));
  };
  PlacedPicture placed = sized(
      job,
      {pixels(shape.x), pixels(shape.y), std::vector<double>(pixels(shape.x) * pixels(shape.y))},
      config.picture);
  Raster& picture = placed.picture;
  const Point half = 0.5 * placed.size();
  for (std::size_t k = 0; k < config.spots.size(); ++k) {
    const Spot& spot = config.spots[k];
    if (std::abs(spot.place.x) > half.x || std::abs(spot.place.y) > half.y) {
      fail_loss(
          job, index, fmt::format(".spots.{}", k),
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
  require_faces(job, index, surface);
  CausticScene scene;
  scene.target =
      config.spots.empty() ? load_picture(job, config.picture) : draw_spots(job, index, config);
  const double sum = sum_of(scene.target.picture);
  for (double& value : scene.target.picture.values) value /= sum;
  for (const Spot& spot : config.spots) scene.spots.push_back({spot.place, spot.weight / sum});
  set_up_optics(job, index, scene, notes);
  if (!scene.spots.empty()) return scene;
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
  require_faces(job, index, surface);
  scene.target = load_picture(job, config.picture);
  scene.target.middle = config.picture.center.value_or(job.surface.box.middle());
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

}  // namespace bumpfit
