#include "core/job/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/mesh/mesh_file.hpp"
#include "core/mesh/sampling.hpp"
#include "core/mesh/triangulate.hpp"

namespace bumpfit {
namespace {

Point cells_of(const Raster& raster) {
  return {static_cast<double>(raster.columns - 1), static_cast<double>(raster.rows - 1)};
}

Placement stretched_over(const Raster& raster, const Box& box) {
  return {box.low, {box.size().x / cells_of(raster).x, box.size().y / cells_of(raster).y}};
}

std::vector<double> sample_raster(const Raster& raster, const HeightLossConfig& loss,
                                  std::span<const Point> points, const Box& box, Notes& notes) {
  constexpr double kVisibleDistortion = 1.02;
  const Point fitted = stretched_over(raster, box).spacing;
  const Placement placement = placement_of(raster, loss, stretched_over(raster, box));
  const double distortion = std::max(fitted.x / fitted.y, fitted.y / fitted.x);
  if (!loss.spacing && !raster.placement && distortion > kVisibleDistortion) {
    notes.warnings.push_back(fmt::format(
        "{}: its {} x {} samples are stretched {:.3g} to 1 to cover the mesh; give \"spacing\" to "
        "keep their shape",
        loss.target.string(), raster.columns, raster.rows, distortion));
  }
  std::vector<double> heights(points.size());
  std::ranges::transform(points, heights.begin(),
                         [&](Point p) { return sample(raster, placement, p); });
  return heights;
}

std::vector<double> sample_mesh(const Mesh& mesh, const HeightLossConfig& loss,
                                std::span<const Point> points, Axis up) {
  std::vector<Point> own;
  std::vector<double> heights;
  for (const Vec3& position : mesh.positions) {
    own.push_back(plane_point(position, up));
    const double height = position[component(up)];
    const bool missing =
        loss.raster.nodata && std::abs(height - *loss.raster.nodata) <= 1e-12 * std::abs(height);
    heights.push_back(missing ? NAN : height);
  }
  return sample_surface(own, heights, triangles_of(mesh, std::vector(mesh.face_count(), true)),
                        points);
}

}  // namespace

std::vector<Target> read_targets(const Config& config, Notes& notes) {
  std::vector<Target> targets(config.losses.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const HeightLossConfig* loss = config.losses[i].height();
    if (loss == nullptr) continue;
    if (!is_mesh_file(loss->target)) {
      targets[i] = read_raster(loss->target, loss->raster, notes);
    } else if (loss->spacing || loss->origin) {
      throw InputError(config.file,
                       fmt::format(R"(losses.{}: "spacing" and "origin" place a raster, )"
                                   "but a mesh has its own coordinates; remove them",
                                   i));
    } else {
      targets[i] = read_mesh(loss->target, notes, loss->raster.decimal_mark);
    }
  }
  return targets;
}

Placement placement_of(const Raster& raster, const HeightLossConfig& loss, const Placement& usual) {
  const Placement own = raster.placement.value_or(usual);
  return {loss.origin.value_or(own.origin), loss.spacing.value_or(own.spacing)};
}

std::vector<double> sample_mask(const Target& target, const HeightLossConfig& loss,
                                std::span<const Point> points, const Box& box, Notes& notes) {
  const std::filesystem::path& file = loss.mask.value();
  Raster mask = read_raster(file, {{}, loss.raster.decimal_mark}, notes);
  std::ranges::replace_if(
      mask.values, [](double v) { return std::isnan(v); }, 0);
  const double most = std::ranges::max(mask.values);
  if (most == 0 || std::ranges::min(mask.values) < 0)
    throw InputError(file, "a mask holds weights of 0 or more, and not only 0");
  Box extent = box;
  if (const auto* raster = std::get_if<Raster>(&target)) {
    const auto [origin, spacing] = placement_of(*raster, loss, stretched_over(*raster, box));
    extent = {origin,
              origin + Point{spacing.x * cells_of(*raster).x, spacing.y * cells_of(*raster).y}};
    if (mask.columns != raster->columns || mask.rows != raster->rows) {
      notes.warnings.push_back(
          fmt::format("{}: its {} x {} samples are stretched over the target's {} x {}",
                      file.string(), mask.columns, mask.rows, raster->columns, raster->rows));
    }
  }
  std::vector<double> weights(points.size());
  std::ranges::transform(points, weights.begin(), [&](Point p) {
    return std::fmax(sample(mask, stretched_over(mask, extent), p) / most, 0);
  });
  return weights;
}

std::vector<double> sample_target(const Target& target, const HeightLossConfig& loss,
                                  std::span<const Point> points, const Box& box, Axis up,
                                  Notes& notes) {
  const auto* raster = std::get_if<Raster>(&target);
  std::vector<double> heights = raster != nullptr
                                    ? sample_raster(*raster, loss, points, box, notes)
                                    : sample_mesh(std::get<Mesh>(target), loss, points, up);
  for (double& height : heights) height = height * loss.scale + loss.offset;
  return heights;
}

}  // namespace bumpfit
