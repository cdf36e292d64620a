#include "core/job/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/mesh/obj_reader.hpp"
#include "core/mesh/sampling.hpp"
#include "core/mesh/triangulate.hpp"
#include "core/support/input_file.hpp"

namespace bumpfit {
namespace {

std::vector<double> sample_raster(const Raster& raster, const HeightLossConfig& loss,
                                  std::span<const Point> points, const Box& box, Notes& notes) {
  constexpr double kVisibleDistortion = 1.02;
  const Point fitted{box.size().x / static_cast<double>(raster.columns - 1),
                     box.size().y / static_cast<double>(raster.rows - 1)};
  const Placement placement{loss.origin.value_or(box.low), loss.spacing.value_or(fitted)};
  const double distortion = std::max(fitted.x / fitted.y, fitted.y / fitted.x);
  if (!loss.spacing && distortion > kVisibleDistortion) {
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
    const std::string extension = extension_of(loss->target);
    if (extension != ".obj" && extension != ".stl" && extension != ".ply") {
      targets[i] = read_raster(loss->target, loss->raster, notes);
    } else if (loss->spacing || loss->origin) {
      throw InputError(config.file,
                       fmt::format(R"(losses.{}: "spacing" and "origin" place a raster, )"
                                   "but a mesh has its own coordinates; remove them",
                                   i));
    } else {
      targets[i] = read_obj(loss->target);
    }
  }
  return targets;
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
