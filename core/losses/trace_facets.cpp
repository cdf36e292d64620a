#include "core/losses/trace_facets.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "core/base/parallel.hpp"
#include "core/base/random.hpp"

namespace bumpfit {
namespace {

/// Uses a Fibonacci lattice, shifted at random and mapped evenly onto the triangle.
void spread_over(const std::array<Vec3, 3>& corners, Random& random, std::vector<Vec3>& starts) {
  const double shift = random.uniform();
  double across = random.uniform();
  const double step = 1 / static_cast<double>(starts.size());
  double count = shift;
  for (Vec3& start : starts) {
    const double out = std::sqrt(step * count++);
    across += std::numbers::phi - 1;
    across -= across >= 1 ? 1 : 0;
    start = corners[0] + out * (corners[1] - corners[0]) + out * across * (corners[2] - corners[1]);
  }
}

}  // namespace

std::vector<double> trace_facets(const Surface& surface, double rays, std::size_t bins,
                                 const FacetTracer& trace, std::span<const Triangle> stencils) {
  constexpr double kMostRaysAtOnce = 65536;
  // A power of two shares out evenly among most numbers of threads.
  const auto parts = std::bit_ceil(clamped<std::size_t>((std::size_t{1} << 22) / bins, 2, 16));
  double twice_area = 0;
  for (const Triangle& t : surface.triangles) twice_area += surface.normal(t)[2];
  std::vector<std::vector<double>> sums(parts);
  parallel_for(parts, [&](std::size_t part) {
    sums[part].resize(bins);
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
        trace(unit(stencils.empty() ? normal : surface.normal(stencils[i])), starts,
              share / batches / static_cast<double>(starts.size()), sums[part]);
      }
    }
  });
  for (std::size_t part = 1; part < parts; ++part) {
    for (std::size_t k = 0; k < bins; ++k) sums[0][k] += sums[part][k];
  }
  return std::move(sums[0]);
}

}  // namespace bumpfit
