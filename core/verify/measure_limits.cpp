#include "core/verify/measure_limits.hpp"

#include <tbb/parallel_for.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "core/mesh/neighbours.hpp"
#include "core/support/groups.hpp"

namespace bumpfit {
namespace {

double slope_of(const TopSurface& surface, const Triangle& t) {
  const Vec3 normal = surface.normal(t);
  return std::atan2(length(Point{normal[0], normal[1]}), normal[2]) / kRadiansPerDegree;
}

/// The radius of the tightest upward bend of a quadric through a vertex and its neighbours.
double hollow_radius(const TopSurface& surface, Index vertex, std::span<const Index> around) {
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

/// Per vertex; the rim has none.
std::vector<double> hollow_radii(const TopSurface& surface) {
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

void check_spacing(double least, std::span<const Point> centers, LimitCheck& check) {
  if (centers.size() < 2) return;
  const Neighbours neighbours(centers);
  for (const Point center : centers) {
    const double distance = neighbours.nearest(center, 2)[1].distance;
    check.measured = std::min(check.measured, distance);
    if (distance < least) check.broken_places.push_back(center);
  }
}

}  // namespace

Range height_range(const TopSurface& surface) {
  if (surface.triangles.empty()) return range_of(surface.heights);
  Range range{kInfinity, -kInfinity};
  for (const Triangle& t : surface.triangles) {
    for (const Index corner : t) range.include(surface.heights[corner]);
  }
  return range;
}

double steepest_slope(const TopSurface& surface) {
  double steepest = 0;
  for (const Triangle& t : surface.triangles) steepest = std::max(steepest, slope_of(surface, t));
  return steepest;
}

LimitCheck measure_limit(const LimitConfig& limit, const TopSurface& surface,
                         std::span<const Point> centers) {
  const double allowed =
      limit.bound * (limit.is_upper() ? 1 + LimitCheck::kTolerance : 1 - LimitCheck::kTolerance);
  LimitCheck check;
  const auto mark_corners = [&](const auto& is_broken) {
    for (const Triangle& t : surface.triangles) {
      for (const Index corner : t) {
        if (!is_broken(t, corner)) continue;
        check.broken_area += surface.normal(t)[2] / 6;
        check.broken_places.push_back(surface.points[corner]);
      }
    }
  };
  if (limit.kind == LimitKind::kSlope) {
    check.measured = steepest_slope(surface);
    mark_corners([&](const Triangle& t, Index) { return slope_of(surface, t) > allowed; });
  } else if (limit.kind == LimitKind::kDepth) {
    const Range range = height_range(surface);
    check.measured = range.high - range.low;
    mark_corners([&](const Triangle&, Index corner) {
      return range.high - surface.heights[corner] > allowed;
    });
  } else if (limit.kind == LimitKind::kToolRadius) {
    const std::vector<double> radii = hollow_radii(surface);
    check.measured = std::ranges::min(radii);
    mark_corners([&](const Triangle&, Index corner) { return radii[corner] < allowed; });
  } else {
    check.measured = kInfinity;
    check_spacing(allowed, centers, check);
  }
  check.is_met = limit.is_upper() ? check.measured <= allowed : check.measured >= allowed;
  return check;
}

}  // namespace bumpfit
