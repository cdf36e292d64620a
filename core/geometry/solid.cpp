#include <algorithm>
#include <optional>

#include "core/geometry/edge_set.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"

namespace bumpfit {
namespace {

/// Returns a point from which the whole rim is in sight, if the middle is one.
std::optional<Point> hub_of(const Mesh& mesh, Axis up, const std::vector<Edge>& rim) {
  const auto at = [&](Index vertex) { return plane_point(mesh.positions[vertex], up); };
  Box box;
  for (const Edge& edge : rim) box.include(at(edge.first));
  for (const auto& [from, to] : rim) {
    const Point along = at(to) - at(from);
    if (cross(along, box.middle() - at(from)) <= 1e-3 * length(along) * box.longer_side())
      return std::nullopt;
  }
  return box.middle();
}

}  // namespace

std::vector<Edge> rim_of(std::span<const Triangle> triangles) {
  std::vector<Edge> edges;
  edges.reserve(3 * triangles.size());
  for (const Triangle& t : triangles)
    edges.insert(edges.end(), {{t[0], t[1]}, {t[1], t[2]}, {t[2], t[0]}});
  const EdgeSet set(edges);
  std::erase_if(edges, [&](const Edge& edge) { return set.count(edge.second, edge.first) > 0; });
  std::ranges::sort(edges);
  return edges;
}

Mesh make_solid(const Mesh& given, Axis up, double floor) {
  const std::optional<Mesh> sound = mended(given);
  const Mesh& mesh = sound ? *sound : given;
  Mesh solid;
  std::vector<Triangle> top = top_triangles(mesh, up);
  const std::vector<Index> welded = welded_vertices(mesh);
  std::vector<Index> place(mesh.positions.size(), kNoIndex);
  const auto add_vertex = [&](const Vec3& position) {
    solid.positions.push_back(position);
    return static_cast<Index>(solid.positions.size() - 1);
  };
  const auto add_face = [&](Index a, Index b, Index c) {
    solid.corners.insert(solid.corners.end(), {a, b, c});
    solid.end_face();
  };

  for (Triangle& t : top) {
    for (Index& corner : t) {
      Index& own = place[welded[corner]];
      if (own == kNoIndex) own = add_vertex(mesh.positions[corner]);
      corner = own;
    }
    add_face(t[0], t[1], t[2]);
  }

  std::vector<Index> below(solid.positions.size(), kNoIndex);
  const auto under = [&](Index vertex) {
    if (below[vertex] == kNoIndex)
      below[vertex] = add_vertex(space_point(plane_point(solid.positions[vertex], up), floor, up));
    return below[vertex];
  };
  const std::vector<Edge> rim = rim_of(top);
  for (const auto& [from, to] : rim) {
    const Index low_from = under(from);
    const Index low_to = under(to);
    add_face(to, from, low_from);
    add_face(to, low_from, low_to);
  }
  // A fan is far smaller, but only the top's own triangles can follow every outline.
  if (const std::optional<Point> hub = hub_of(solid, up, rim)) {
    const Index middle = add_vertex(space_point(*hub, floor, up));
    for (const auto& [from, to] : rim) add_face(middle, below[to], below[from]);
  } else {
    for (const Triangle& t : top) {
      const Triangle low = {under(t[0]), under(t[1]), under(t[2])};
      add_face(low[0], low[2], low[1]);
    }
  }
  return solid;
}

}  // namespace bumpfit
