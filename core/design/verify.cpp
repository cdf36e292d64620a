#include "core/design/verify.hpp"

#include <fmt/format.h>

#include "core/geometry/sampling.hpp"

namespace bumpfit {
namespace {

std::vector<double> field_heights(const Design& design, const Surface& top) {
  const Domain& domain = design.domain;
  const std::vector<Point> places = domain.places(design.base_mesh());
  std::vector<double> heights;
  bool has_same_vertices = top.points.size() == design.vertex_count;
  for (std::size_t i = 0; i < places.size() && has_same_vertices; ++i) {
    has_same_vertices = length(top.points[domain.vertices[i]] - places[i]) <= 1e-6 * domain.spacing;
    heights.push_back(top.heights[domain.vertices[i]]);
  }
  if (!has_same_vertices) heights = sample_surface(top.points, top.heights, top.triangles, places);
  for (std::size_t i = 0; i < heights.size(); ++i) heights[i] -= domain.base_at(i);
  return heights;
}

}  // namespace

double exported_underside(const Design& design, const Surface& top) {
  if (const std::optional<double> fixed = design.advice(&Advice::fixed_underside)) return *fixed;
  const std::optional<SolidSpec>& solid = design.spec.exports.solid;
  return top.height_range().low - (solid ? solid->thickness.value_or(0) : 0);
}

Verification verify(const Design& design, const Surface& top, std::span<const Point> centers,
                    Notes& notes) {
  Verification result{{}, top.height_range().size(), top.steepest_slope()};
  const Part part{top, centers, [&] { return field_heights(design, top); },
                  exported_underside(design, top), design.spec.exports.solid.has_value()};
  for (const Term& term : design.problem.losses) {
    const auto& limit = result.losses.emplace_back(term.loss->check(part, notes)).limit;
    if (!limit || limit->is_met) continue;
    notes.warnings.push_back(
        fmt::format("losses.{}: the {} limit of {:.4g} is NOT met: the surface has {:.4g}",
                    result.losses.size() - 1, term.type->name, limit->bound, limit->measured));
  }
  std::vector<bool> is_listed(top.points.size());
  std::vector<Vec3> corners;
  for (const Triangle& t : top.triangles) {
    for (int k = 0; k < 3; ++k) {
      if (!is_listed[t[k]]) corners.push_back(top.corner(t, k));
      is_listed[t[k]] = true;
    }
  }
  if (const auto message = design.obstacle(corners)) notes.warnings.push_back(*message);
  return result;
}

Verification verify(const Design& design, const Mesh& finished, std::span<const Point> centers,
                    Notes& notes) {
  Verification result = verify(design, design.top_of(finished), centers, notes);
  if (design.wrap) result.strayed = design.wrap->strayed(finished);
  return result;
}

}  // namespace bumpfit
