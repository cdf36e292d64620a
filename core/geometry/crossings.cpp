#include "core/geometry/crossings.hpp"

#include <tbb/parallel_sort.h>

#include <algorithm>

#include "core/base/parallel.hpp"
#include "core/geometry/edges.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/geometry/ray_caster.hpp"

namespace bumpfit {
namespace {

/// Returns the share of the way from a to b at which that edge passes through the triangle, or NaN.
double piercing(const Vec3& a, const Vec3& b, const std::array<Vec3, 3>& t, double rounding) {
  // An edge that passes exactly between two triangles must meet one of them.
  constexpr double kOnEdge = 1e-9;
  const Vec3 normal = cross(t[1] - t[0], t[2] - t[0]);
  const double from = dot(a - t[0], normal);
  const double to = dot(b - t[0], normal);
  const double least = rounding * length(normal);
  if (!(std::min(from, to) < -least && std::max(from, to) > least)) return NAN;
  const double share = from / (from - to);
  const Vec3 p = a + share * (b - a);
  for (std::size_t k = 0; k < 3; ++k) {
    if (dot(cross(t[(k + 1) % 3] - t[k], p - t[k]), normal) < -kOnEdge * dot(normal, normal))
      return NAN;
  }
  return share;
}

}  // namespace

void find_crossings(const Mesh& mesh, double rounding,
                    const std::function<bool(const Vec3&)>& stop) {
  // The edges go in batches, so that a mesh in a tangle is not searched to its end.
  constexpr std::size_t kBatch = 4096;
  std::vector<Triangle> triangles = renamed(triangles_of(mesh), welded_vertices(mesh));
  std::vector<Edge> edges;
  for (const Triangle& t : triangles) {
    for (std::size_t k = 0; k < 3; ++k) edges.emplace_back(std::minmax(t[k], t[(k + 1) % 3]));
  }
  tbb::parallel_sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());
  const std::vector<Vec3>& p = mesh.positions;
  const RayCaster caster(p, std::move(triangles));
  for (std::size_t first = 0; first < edges.size(); first += kBatch) {
    std::vector<double> shares(std::min(kBatch, edges.size() - first));
    parallel_for(shares.size(), [&](std::size_t i) {
      const Edge edge = edges[first + i];
      const Vec3& a = p[edge.first];
      const Vec3& b = p[edge.second];
      shares[i] = caster.along_edge(edge.first, edge.second, [&](const Triangle& t) {
        return piercing(a, b, {p[t[0]], p[t[1]], p[t[2]]}, rounding);
      });
    });
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const auto [a, b] = edges[first + i];
      if (is_finite(shares[i]) && stop(p[a] + shares[i] * (p[b] - p[a]))) return;
    }
  }
}

}  // namespace bumpfit
