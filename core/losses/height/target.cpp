#include "core/losses/height/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/sampling.hpp"

namespace bumpfit {
namespace {

Point cells_of(const Raster& raster) {
  return {static_cast<double>(raster.columns - 1), static_cast<double>(raster.rows - 1)};
}

Placement stretched_over(const Raster& raster, const Box& box) {
  return {box.low, {box.size().x / cells_of(raster).x, box.size().y / cells_of(raster).y}};
}

std::vector<double> sample_raster(const Raster& raster, const HeightKeys& loss,
                                  std::span<const Point> points, const LossContext& context) {
  const Box& box = context.domain.box;
  constexpr double kVisibleDistortion = 1.02;
  const Point fitted = stretched_over(raster, box).spacing;
  const Placement placement = placement_of(raster, loss, stretched_over(raster, box));
  const double distortion = std::max(fitted.x / fitted.y, fitted.y / fitted.x);
  if (!loss.spacing && !raster.placement && distortion > kVisibleDistortion) {
    context.notes.warnings.push_back(fmt::format(
        "{}: its {} x {} samples are stretched {:.3g} to 1 to cover the mesh; give \"spacing\" to "
        "keep their shape",
        context.entry().target.name, raster.columns, raster.rows, distortion));
  }
  std::vector<double> heights(points.size());
  std::ranges::transform(points, heights.begin(),
                         [&](Point p) { return sample(raster, placement, p); });
  return heights;
}

std::vector<double> sample_mesh(const Mesh& mesh, const HeightKeys& loss,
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

/// Returns weights from 0 to 1. The mask lies as a raster target does, or else over the mesh.
std::vector<double> sample_mask(const LossContext& context, const HeightKeys& loss,
                                std::span<const Point> points) {
  const std::string& file = context.entry().mask.name;
  const auto* given = std::get_if<Raster>(&context.entry().mask.data);
  if (given == nullptr) context.fail(".mask", "holds no raster");
  Raster mask = *given;
  std::ranges::replace_if(
      mask.values, [](double v) { return std::isnan(v); }, 0);
  const double most = std::ranges::max(mask.values);
  if (most == 0 || std::ranges::min(mask.values) < 0)
    throw InputError(file, "a mask holds weights of 0 or more, and not only 0");
  const Box& box = context.domain.box;
  Box extent = box;
  if (const auto* raster = std::get_if<Raster>(&context.entry().target.data)) {
    const auto [origin, spacing] = placement_of(*raster, loss, stretched_over(*raster, box));
    extent = {origin,
              origin + Point{spacing.x * cells_of(*raster).x, spacing.y * cells_of(*raster).y}};
    if (mask.columns != raster->columns || mask.rows != raster->rows) {
      context.notes.warnings.push_back(
          fmt::format("{}: its {} x {} samples are stretched over the target's {} x {}", file,
                      mask.columns, mask.rows, raster->columns, raster->rows));
    }
  }
  std::vector<double> weights(points.size());
  std::ranges::transform(points, weights.begin(), [&](Point p) {
    return std::fmax(sample(mask, stretched_over(mask, extent), p) / most, 0);
  });
  return weights;
}

/// Returns the scaled heights, with NaN where the target has none.
std::vector<double> sample_heights(const LossContext& context, const HeightKeys& keys,
                                   std::span<const Point> points) {
  const auto* raster = std::get_if<Raster>(&context.entry().target.data);
  const auto* mesh = std::get_if<Mesh>(&context.entry().target.data);
  if (raster == nullptr && mesh == nullptr) context.fail(".target", "holds no heights");
  if (mesh != nullptr && (keys.spacing || keys.origin)) {
    context.fail("", R"("spacing" and "origin" place a raster, )"
                     "but a mesh has its own coordinates; remove them");
  }
  std::vector<double> heights = raster != nullptr
                                    ? sample_raster(*raster, keys, points, context)
                                    : sample_mesh(*mesh, keys, points, context.domain.up);
  for (double& height : heights) height = height * keys.scale + keys.offset;
  return heights;
}

/// A running mean and sum of squared deviations (Welford, 1962).
struct Spread {
  std::size_t count = 0;
  double mean = 0;
  double squares = 0;

  void add(double value) {
    const double step = value - mean;
    mean += step / static_cast<double>(++count);
    squares += step * (value - mean);
  }
  /// Returns 0 if the values differ only by rounding.
  [[nodiscard]] double deviation() const {
    const double result = std::sqrt(squares / static_cast<double>(count));
    return result <= 1e-12 * std::abs(mean) ? 0 : result;
  }
};

}  // namespace

Placement placement_of(const Raster& raster, const HeightKeys& keys, const Placement& usual) {
  const Placement own = raster.placement.value_or(usual);
  return {keys.origin.value_or(own.origin), keys.spacing.value_or(own.spacing)};
}

HeightTarget sample_target(const LossContext& context, const HeightKeys& keys) {
  // Errors above this many deviations of the target count as outliers.
  constexpr double kDefaultHuberDelta = 0.1;
  const std::string& name = context.entry().target.name;
  const std::vector<Point> points = context.domain.places(context.mesh);
  std::vector<double> heights = sample_heights(context, keys, points);
  std::vector<double> mask = context.entry().mask.name.empty() ? std::vector(points.size(), 1.0)
                                                               : sample_mask(context, keys, points);
  Spread absolute;
  Spread above_base;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (std::isnan(heights[i])) mask[i] = 0;
    if (mask[i] == 0) continue;
    absolute.add(heights[i]);
    above_base.add(heights[i] -= context.domain.base_at(i));
  }
  if (absolute.count == 0) {
    context.fail(".target",
                 name +
                     " has no value at any moving vertex; check that it lies over the mesh, "
                     R"(and "spacing", "origin", "nodata" and "mask")");
  }
  if (!is_finite(absolute.squares + above_base.squares))
    throw InputError(name, R"(its heights are too large to square; check "scale" and "nodata")");
  if (absolute.count < points.size()) {
    context.notes.remarks.push_back(
        fmt::format("{}: no value at {} of {} vertices, which take no part", name,
                    points.size() - absolute.count, points.size()));
  }

  const Scales& scales = context.model.scales;
  double deviation = absolute.deviation();
  if (deviation == 0) deviation = above_base.deviation();
  if (deviation == 0) deviation = Scales::kUsualHeightShare * scales.length;
  const double datum = context.sets_scales ? above_base.mean : scales.datum;
  const double height = context.sets_scales ? deviation : scales.height;
  for (std::size_t i = 0; i < heights.size(); ++i)
    heights[i] = mask[i] == 0 ? 0 : (heights[i] - datum) / height;
  const HeightPenalty penalty{keys.norm, keys.delta ? *keys.delta / deviation : kDefaultHuberDelta,
                              height / deviation,
                              1 / std::accumulate(mask.begin(), mask.end(), 0.0)};
  return {penalty, std::move(heights), std::move(mask), datum, height};
}

}  // namespace bumpfit
