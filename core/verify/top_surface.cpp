#include "core/verify/top_surface.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "core/mesh/orientation.hpp"
#include "core/mesh/sampling.hpp"
#include "core/support/random.hpp"

namespace bumpfit {
namespace {

/// A Fibonacci lattice, shifted at random and mapped evenly onto the triangle.
void spread_over(const std::array<Vec3, 3>& corners, Random& random, std::vector<Vec3>& starts) {
  const double shift = random.uniform();
  double across = random.uniform();
  for (std::size_t k = 0; k < starts.size(); ++k) {
    const double out =
        std::sqrt((static_cast<double>(k) + shift) / static_cast<double>(starts.size()));
    across += std::numbers::phi - 1;
    across -= across >= 1 ? 1 : 0;
    starts[k] =
        corners[0] + out * (corners[1] - corners[0]) + out * across * (corners[2] - corners[1]);
  }
}

}  // namespace

TopSurface::TopSurface(const Mesh& mesh, Axis up) : triangles(top_triangles(mesh, up)) {
  for (const Vec3& position : mesh.positions) {
    points.push_back(plane_point(position, up));
    heights.push_back(position[component(up)]);
  }
  // A sheet's triangles all face up, which spares it the search for an open edge.
  if (!triangles.empty() && triangles.size() + 2 * mesh.face_count() < mesh.corners.size() &&
      is_closed(mesh))
    underside = std::ranges::min(heights);
}

Footprint::Footprint(std::span<const Point> points, std::span<const Triangle> triangles)
    : box_(bounding_box(points)) {
  const auto along = [](std::size_t cell) { return (static_cast<double>(cell) + 0.5) / kCells; };
  std::vector<Point> middles(kCells * kCells);
  for (std::size_t i = 0; i < middles.size(); ++i)
    middles[i] =
        box_.low + Point{box_.size().x * along(i % kCells), box_.size().y * along(i / kCells)};
  for (const double height :
       sample_surface(points, std::vector<double>(points.size()), triangles, middles))
    covered_.push_back(!std::isnan(height));
}

bool Footprint::covers(Point p) const {
  const double x = (p.x - box_.low.x) / box_.size().x * kCells;
  const double y = (p.y - box_.low.y) / box_.size().y * kCells;
  return x >= 0 && x < kCells && y >= 0 && y < kCells &&
         covered_[static_cast<std::size_t>(y) * kCells + static_cast<std::size_t>(x)];
}

std::vector<double> trace_facets(const TopSurface& surface, double rays, std::size_t bins,
                                 const FacetTracer& trace) {
  constexpr double kMostRaysAtOnce = 65536;
  const auto parts = clamped<std::size_t>((std::size_t{1} << 22) / bins, 2, 16);
  double twice_area = 0;
  for (const Triangle& t : surface.triangles) twice_area += surface.normal(t)[2];
  std::vector<std::vector<double>> sums(parts, std::vector<double>(bins));
  tbb::parallel_for(std::size_t{0}, parts, [&](std::size_t part) {
    Random random(part);
    std::vector<Vec3> starts;
    const std::size_t count = surface.triangles.size();
    for (std::size_t i = part * count / parts; i < (part + 1) * count / parts; ++i) {
      const Triangle& t = surface.triangles[i];
      const Vec3 normal = surface.normal(t);
      const double share = normal[2] / twice_area;
      const auto batches = static_cast<int>(std::ceil(share * rays / kMostRaysAtOnce));
      for (int batch = 0; batch < batches; ++batch) {
        starts.resize(static_cast<std::size_t>(std::ceil(share * rays / batches)));
        spread_over({surface.corner(t, 0), surface.corner(t, 1), surface.corner(t, 2)}, random,
                    starts);
        trace(unit(normal), starts, share / batches / static_cast<double>(starts.size()),
              sums[part]);
      }
    }
  });
  for (std::size_t part = 1; part < parts; ++part) {
    for (std::size_t k = 0; k < bins; ++k) sums[0][k] += sums[part][k];
  }
  return std::move(sums[0]);
}

std::size_t pixel_at(const PlacedPicture& placed, double x, double y) {
  const Point size = placed.size();
  const double right = size.x / 2 + x - placed.middle.x;
  const double down = size.y / 2 + placed.middle.y - y;
  const Raster& picture = placed.picture;
  if (!(right >= 0 && right < size.x && down >= 0 && down < size.y)) return picture.values.size();
  return min_of(static_cast<std::size_t>(down / placed.pixel), picture.rows - 1) * picture.columns +
         min_of(static_cast<std::size_t>(right / placed.pixel), picture.columns - 1);
}

}  // namespace bumpfit
