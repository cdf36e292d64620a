#include "core/mesh/orientation.hpp"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <numeric>
#include <tuple>

namespace bumpfit {
namespace {

/// A face whose unit normal has less than this along an axis is a wall, whatever its rounding.
constexpr double kEdgeOn = 1e-4;
constexpr std::array kPreference = {Axis::kZ, Axis::kY, Axis::kX};

Axis thinnest_axis(const Mesh& mesh) {
  const auto extent = [&](Axis axis) {
    const auto along = [axis](const Vec3& p) { return p[component(axis)]; };
    const auto [low, high] = std::ranges::minmax_element(mesh.positions, {}, along);
    return along(*high) - along(*low);
  };
  Axis best = Axis::kZ;
  for (const Axis axis : {Axis::kY, Axis::kX}) {
    if (extent(axis) < extent(best) * (1 - 1e-9)) best = axis;
  }
  return best;
}

struct Facing {
  bool ahead = false;
  bool behind = false;
  bool edge_on = false;
};

}  // namespace

std::vector<Index> welded_vertices(const Mesh& mesh) {
  std::vector<Index> order(mesh.positions.size());
  std::iota(order.begin(), order.end(), 0);
  tbb::parallel_sort(order.begin(), order.end(), [&](Index a, Index b) {
    return std::tie(mesh.positions[a], a) < std::tie(mesh.positions[b], b);
  });
  std::vector<Index> first(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const bool same = i > 0 && mesh.positions[order[i]] == mesh.positions[order[i - 1]];
    first[order[i]] = same ? first[order[i - 1]] : order[i];
  }
  return first;
}

bool is_closed(const Mesh& mesh) {
  const std::vector<Index> welded = welded_vertices(mesh);
  std::vector<std::pair<Index, Index>> edges;
  edges.reserve(mesh.corners.size());
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    const std::span<const Index> face = mesh.face(f);
    for (std::size_t k = 0; k < face.size(); ++k) {
      const Index a = welded[face[k]];
      const Index b = welded[face[(k + 1) % face.size()]];
      if (a != b) edges.emplace_back(std::minmax(a, b));
    }
  }
  tbb::parallel_sort(edges.begin(), edges.end());
  for (std::size_t i = 0; i < edges.size(); i += 2) {
    if (i + 1 == edges.size() || edges[i] != edges[i + 1]) return false;
  }
  return !edges.empty();
}

Axis choose_up(const Mesh& mesh, bool closed) {
  if (closed || mesh.face_count() == 0) return thinnest_axis(mesh);
  std::array<Facing, 3> facing;
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    const Vec3 normal = area_normal(mesh, f);
    const double limit = kEdgeOn * length(normal);
    if (limit == 0) continue;
    for (std::size_t k = 0; k < 3; ++k) {
      (normal[k] > limit    ? facing[k].ahead
       : normal[k] < -limit ? facing[k].behind
                            : facing[k].edge_on) = true;
    }
  }
  // An axis that sees every face is better than one that sees some only from the side.
  for (const bool allow_walls : {false, true}) {
    for (const Axis axis : kPreference) {
      const Facing& seen = facing[component(axis)];
      if (seen.ahead != seen.behind && (allow_walls || !seen.edge_on)) return axis;
    }
  }
  return Axis::kZ;
}

std::vector<bool> upward_faces(const Mesh& mesh, Axis up, bool closed) {
  double volume = 0;
  for (std::size_t f = 0; closed && f < mesh.face_count(); ++f) {
    volume += dot(area_normal(mesh, f), mesh.positions[mesh.face(f)[0]] - mesh.positions[0]);
  }
  std::vector<bool> upward(mesh.face_count());
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    const Vec3 normal = area_normal(mesh, f);
    upward[f] = (volume < 0 ? -1 : 1) * normal[component(up)] > kEdgeOn * length(normal);
  }
  return upward;
}

}  // namespace bumpfit
