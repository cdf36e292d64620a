#include "core/verify/verify.hpp"

#include <algorithm>
#include <cmath>

#include "core/mesh/obj_reader.hpp"
#include "core/mesh/sampling.hpp"
#include "core/mesh/stl.hpp"
#include "core/solver/scores.hpp"
#include "core/support/input_file.hpp"
#include "core/verify/render.hpp"

namespace bumpfit {
namespace {

/// At the job's moving vertices, less their base; NaN where the surface is absent.
std::vector<double> field_heights(const Job& job, const TopSurface& surface) {
  std::vector<Point> places;
  std::vector<double> heights;
  bool has_same_vertices = surface.points.size() == job.mesh.positions.size();
  for (const Index vertex : job.surface.vertices) {
    places.push_back(plane_point(job.mesh.positions[vertex], job.surface.up));
    has_same_vertices = has_same_vertices && length(surface.points[vertex] - places.back()) <=
                                                 1e-6 * job.surface.spacing;
    if (has_same_vertices) heights.push_back(surface.heights[vertex]);
  }
  if (!has_same_vertices)
    heights = sample_surface(surface.points, surface.heights, surface.triangles, places);
  for (std::size_t i = 0; i < heights.size(); ++i) heights[i] -= job.surface.base[i];
  return heights;
}

LossCheck check_loss(const Job& job, std::size_t k, const TopSurface& surface) {
  if (const auto* scene = std::get_if<CausticScene>(&job.scenes[k]))
    return check_caustic(surface, *scene);
  if (const auto* scene = std::get_if<ReliefScene>(&job.scenes[k])) {
    ShadedRelief shaded = shade_relief(surface, *scene);
    return {{{"rmse", shaded.rmse},
             {"rmse_with_shadows", shaded.rmse_with_shadows},
             {"shadowed", shaded.shadowed}},
            std::move(shaded.image_with_shadows)};
  }
  const HeightLoss* loss = job.problem.losses[k].height();
  if (loss == nullptr) return {};
  const HeightError error =
      summarize(height_errors(job.problem, *loss, field_heights(job, surface)));
  return {{{"rmse", error.rmse},
           {"max_error", error.max_error},
           {"missing", static_cast<double>(error.missing)}},
          {}};
}

}  // namespace

Mesh read_export(const std::filesystem::path& file) {
  return extension_of(file) == ".stl" ? read_stl(file) : read_obj(file);
}

LossCheck check_caustic(const TopSurface& surface, const CausticScene& scene) {
  TracedCaustic traced = trace_caustic(surface, scene);
  return {{{"relative_error", traced.relative_error},
           {"efficiency", traced.efficiency},
           {"dark_leak", traced.dark_leak},
           {"total_reflection", traced.total_reflection}},
          std::move(traced.image)};
}

Verification verify(const Job& job, const TopSurface& surface) {
  Verification result;
  Range heights{kInfinity, -kInfinity};
  const auto include = [&](double height) {
    heights = {std::min(heights.low, height), std::max(heights.high, height)};
  };
  if (surface.triangles.empty()) std::ranges::for_each(surface.heights, include);
  double steepest = 0;
  for (const Triangle& t : surface.triangles) {
    const Vec3 normal = surface.normal(t);
    steepest = std::max(steepest, length(Point{normal[0], normal[1]}) / normal[2]);
    for (const Index corner : t) include(surface.heights[corner]);
  }
  result.highest = heights.high;
  result.peak_to_valley = heights.high - heights.low;
  result.steepest_slope = std::atan(steepest) / kRadiansPerDegree;
  for (std::size_t k = 0; k < job.problem.losses.size(); ++k)
    result.losses.push_back(check_loss(job, k, surface));
  return result;
}

}  // namespace bumpfit
