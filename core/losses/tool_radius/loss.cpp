#include "core/losses/tool_radius/loss.hpp"

#include <tbb/parallel_for.h>

#include <Eigen/Cholesky>
#include <algorithm>

namespace bumpfit {
namespace {

/// Returns the radius of the tightest upward bend of a quadric through a vertex and its neighbours.
double hollow_radius(const Surface& surface, Index vertex, std::span<const Index> around) {
  using Terms = Eigen::Matrix<double, 5, 1>;
  if (around.size() < 5) return kInfinity;
  const double scale = length(surface.points[around[0]] - surface.points[vertex]);
  Eigen::Matrix<double, 5, 5> products = Eigen::Matrix<double, 5, 5>::Zero();
  Terms sums = Terms::Zero();
  for (const Index other : around) {
    const Point p = 1 / scale * (surface.points[other] - surface.points[vertex]);
    const Terms terms(p.x, p.y, p.x * p.x / 2, p.x * p.y, p.y * p.y / 2);
    products += terms * terms.transpose();
    sums += terms * ((surface.heights[other] - surface.heights[vertex]) / scale);
  }
  products.diagonal().array() += 1e-9;
  const Terms h = products.llt().solve(sums);
  const double stretch = 1 + h[0] * h[0] + h[1] * h[1];
  const double mean =
      ((1 + h[1] * h[1]) * h[2] - 2 * h[0] * h[1] * h[3] + (1 + h[0] * h[0]) * h[4]) /
      (2 * std::pow(stretch, 1.5));
  const double gauss = (h[2] * h[4] - h[3] * h[3]) / (stretch * stretch);
  const double curvature = mean + std::sqrt(std::max(mean * mean - gauss, 0.0));
  return curvature > 1e-12 ? scale / curvature : kInfinity;
}

/// Returns a radius for each vertex but those on the rim.
std::vector<double> hollow_radii(const Surface& surface) {
  const std::vector<Triangle>& triangles = surface.triangles;
  const Groups corners = group_by(3 * triangles.size(), surface.points.size(),
                                  [&](std::size_t i) { return triangles[i / 3][i % 3]; });
  const auto ring_of = [&](Index vertex, Index turn) {
    std::vector<Index> ring;
    for (Index k = corners.first[vertex]; k < corners.first[vertex + 1]; ++k)
      ring.push_back(triangles[corners.places[k] / 3][(corners.places[k] + turn) % 3]);
    std::ranges::sort(ring);
    return ring;
  };
  std::vector<double> radii(surface.points.size(), kInfinity);
  tbb::parallel_for(Index{0}, static_cast<Index>(radii.size()), [&](Index vertex) {
    std::vector<Index> around = ring_of(vertex, 1);
    if (around != ring_of(vertex, 2)) return;
    // Too few neighbours do not fix a quadric, so theirs join in.
    const std::size_t lacking = around.size() < 6 ? around.size() : 0;
    for (std::size_t k = 0; k < lacking; ++k) {
      for (const Index farther : ring_of(around[k], 1)) around.push_back(farther);
    }
    radii[vertex] = hollow_radius(surface, vertex, around);
  });
  return radii;
}

}  // namespace

const LossType ToolRadiusLimit::kType{.name = "tool_radius",
                                      .read = LimitSettings<ToolRadiusLimit>::read,
                                      .is_limit = true,
                                      .softens = true};

std::shared_ptr<const ToolRadiusLimit> ToolRadiusLimit::make(double radius,
                                                             const MovingSurface& surface) {
  std::vector<Point> points(surface.moving_points);
  std::vector<double> base(points.size());
  for (std::size_t i = 0; i < surface.movers.size(); ++i) {
    if (surface.movers[i] == MovingSurface::kStill) continue;
    points[surface.movers[i]] = surface.points[i];
    base[surface.movers[i]] = surface.heights[i] / surface.rise;
  }
  std::vector<Triangle> triangles;
  for (const Triangle& t : surface.triangles) {
    const Triangle moving = {surface.movers[t[0]], surface.movers[t[1]], surface.movers[t[2]]};
    if (std::ranges::max(moving) != MovingSurface::kStill) triangles.push_back(moving);
  }
  std::vector<HollowGauge> gauges;
  for (const BendingElement& element :
       bending_elements(points, base, triangles, [&](double) { return radius * surface.rise; })) {
    // An element on the rim repeats its first vertex in place of a missing neighbour.
    if (std::ranges::count(element.vertex, element.vertex[0]) == 1) gauges.push_back({element});
  }
  return std::make_shared<ToolRadiusLimit>(radius, std::move(gauges), surface.moving_points,
                                           Stiffness{0, 0, std::pow(radius * surface.rise, 2)});
}

std::shared_ptr<const Loss> ToolRadiusLimit::make(double radius, const LossContext& context) {
  require_faces_for_limit(context);
  auto limit = make(radius, context.surface);
  if (limit->gauges.empty())
    context.fail("", R"(the mesh is too coarse to have a curvature; use "refine")");
  return limit;
}

LossCheck ToolRadiusLimit::check(const Part& part, Notes&) const {
  const std::vector<double> radii = hollow_radii(part.top);
  LimitVerdict verdict(bound, kIsUpper);
  verdict.mark_corners(part.top, [&](const Triangle&, Index vertex) { return radii[vertex]; });
  return verdict.finish(std::ranges::min(radii));
}

}  // namespace bumpfit
