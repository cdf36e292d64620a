#include "core/verify/verify.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/engine/scores.hpp"
#include "core/job/optics.hpp"
#include "core/mesh/sampling.hpp"
#include "core/scene/light_path.hpp"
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

LossCheck check_loss(const Job& job, std::size_t k, const TopSurface& surface,
                     std::span<const Point> centers) {
  if (const auto* scene = std::get_if<CausticScene>(&job.scenes[k])) {
    LossCheck check = check_caustic(surface, *scene);
    // A slab's own underside gives way to that of the solid that is exported beside it.
    const bool is_part =
        surface.underside && !(job.config.exports.solid && surface.underside == scene->underside);
    const Vec3 foot{scene->anchor[0], scene->anchor[1],
                    is_part ? *surface.underside : exported_underside(job, surface)};
    check.scores.push_back({"underside_to_screen", length(scene->screen.center - foot)});
    if (scene->light.radius > 0) check.scores.push_back({"source_blur", blur_width(*scene)});
    return check;
  }
  if (const LimitConfig* config = job.config.losses[k].limit()) {
    LimitCheck limit = measure_limit(*config, surface, centers);
    LossCheck check{{{"measured", limit.measured}, {"limit", config->bound}}, {}};
    if (config->kind != LimitKind::kSpacing)
      check.scores.push_back({"broken_area", limit.broken_area});
    check.limit = std::move(limit);
    return check;
  }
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

LossCheck check_caustic(const TopSurface& surface, const CausticScene& scene) {
  TracedCaustic traced = trace_caustic(surface, scene);
  std::vector<NamedScore> scores = {{"relative_error", traced.relative_error},
                                    {"efficiency", traced.efficiency},
                                    {"dark_leak", traced.dark_leak},
                                    {"total_reflection", traced.total_reflection}};
  if (!scene.spots.empty()) {
    const SpotScores spots = measure_spots(scene, traced.image);
    scores.insert(scores.end(), {{"spot_error", spots.farthest}, {"weakest_spot", spots.weakest}});
  }
  return {std::move(scores), std::move(traced.image)};
}

double exported_underside(const Job& job, const TopSurface& surface) {
  if (const std::optional<double> fixed = fixed_underside(job)) return *fixed;
  const std::optional<SolidConfig>& solid = job.config.exports.solid;
  return height_range(surface).low - (solid ? solid->thickness.value_or(0) : 0);
}

Verification verify(const Job& job, const TopSurface& surface, std::span<const Point> centers,
                    Notes& notes) {
  const Range heights = height_range(surface);
  Verification result{{}, heights.high - heights.low, steepest_slope(surface)};
  for (std::size_t k = 0; k < job.problem.losses.size(); ++k) {
    const LossCheck& check = result.losses.emplace_back(check_loss(job, k, surface, centers));
    const auto weakest = std::ranges::find(check.scores, "weakest_spot", &NamedScore::name);
    if (weakest != check.scores.end() && weakest->value < 0.25) {
      notes.warnings.push_back(
          fmt::format("losses.{}.spots: the weakest gets only {:.0f}% of its light; each needs a "
                      "lenslet, and must lie where the plate can aim",
                      k, 100 * weakest->value));
    }
    if (!check.limit || check.limit->is_met) continue;
    notes.warnings.push_back(fmt::format(
        "losses.{}: the {} limit of {:.4g} is NOT met: the surface has {:.4g}", k,
        job.problem.losses[k].type(), job.config.losses[k].limit()->bound, check.limit->measured));
  }
  std::vector<bool> is_listed(surface.points.size());
  std::vector<Vec3> top;
  for (const Triangle& t : surface.triangles) {
    for (int k = 0; k < 3; ++k) {
      if (!is_listed[t[k]]) top.push_back(surface.corner(t, k));
      is_listed[t[k]] = true;
    }
  }
  if (const auto problem = collision(job, top)) notes.warnings.push_back(*problem);
  return result;
}

}  // namespace bumpfit
