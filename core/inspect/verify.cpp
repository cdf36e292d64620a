#include "core/inspect/verify.hpp"

#include "core/geometry/orientation.hpp"
#include "core/geometry/sampling.hpp"

namespace bumpfit {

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

double exported_underside(const Design& design, const Surface& top) {
  if (const std::optional<double> fixed = design.hint(&Hints::fixed_underside)) return *fixed;
  const std::optional<SolidSpec>& solid = design.spec.exports.solid;
  return top.height_range().low - (solid ? solid->thickness.value_or(0) : 0);
}

double underside_of(const Design& design, const Surface& top) {
  if (!top.underside) return exported_underside(design, top);
  const double slab = bounds_of(design.mesh.positions)[component(design.domain.up)].low;
  const bool gives_way =
      design.spec.exports.solid && top.underside == slab && is_closed(design.mesh);
  return gives_way ? exported_underside(design, top) : *top.underside;
}

Verification verify(const Design& design, const Surface& top, std::span<const Point> centers,
                    Notes& notes) {
  // With fewer steps than these, even a small lens is far from done.
  constexpr int kLeastSteps = 40;
  const Part part{top,
                  centers,
                  [&] { return field_heights(design, top); },
                  underside_of(design, top),
                  std::max(centers.size(), design.spec.grow ? design.spec.grow->count : 0),
                  design.spec.optimizer.steps.value_or(kLeastSteps) < kLeastSteps};
  const auto check = [&](const Term& term) {
    return term.inspection.check ? term.inspection.check(part, notes) : LossCheck{};
  };
  return {mapped(design.problem.losses, check), top.height_range().size(), top.steepest_slope()};
}

}  // namespace bumpfit
