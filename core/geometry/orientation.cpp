#include "core/geometry/orientation.hpp"

#include <algorithm>

#include "core/geometry/edge_set.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/neighbours.hpp"
#include "core/geometry/weld.hpp"

namespace bumpfit {
namespace {

/// A face whose unit normal has less than this along an axis is a wall, whatever its rounding.
constexpr double kEdgeOn = 1e-4;
constexpr std::array kPreference = {Axis::kZ, Axis::kY, Axis::kX};

/// Returns the mean step in height between neighbours in the plane, once the cloud is scaled to a
/// unit cube. It is small where the cloud is a surface over that plane.
double cloud_roughness(const Mesh& cloud, Axis up) {
  constexpr std::size_t kMostPoints = 20'000;
  constexpr std::size_t kNeighbours = 5;
  std::vector<Point> points;
  std::vector<double> heights;
  for (std::size_t i = 0; i < cloud.positions.size();
       i += 1 + cloud.positions.size() / kMostPoints) {
    points.push_back(plane_point(cloud.positions[i], up));
    heights.push_back(cloud.positions[i][component(up)]);
  }
  const Box box = bounding_box(points);
  const double range = range_of(heights).size();
  if (!(box.size().x > 0 && box.size().y > 0 && is_finite(box.longer_side()))) return kInfinity;
  if (range == 0) return 0;
  for (Point& p : points) p = {(p.x - box.low.x) / box.size().x, (p.y - box.low.y) / box.size().y};
  const Neighbours neighbours(points);
  double sum = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (const Neighbour& near : neighbours.nearest(points[i], kNeighbours))
      sum += std::abs(heights[near.index] - heights[i]) / range;
  }
  return sum / static_cast<double>(points.size());
}

Axis cloud_up(const Mesh& cloud) {
  // Another axis must give a surface that is smoother by this factor.
  constexpr double kPlainlySmoother = 2;
  const Axis thinnest = thinnest_axis(cloud);
  if (thinnest == Axis::kZ) return thinnest;
  return kPlainlySmoother * cloud_roughness(cloud, thinnest) < cloud_roughness(cloud, Axis::kZ)
             ? thinnest
             : Axis::kZ;
}

struct Facing {
  bool ahead = false;
  bool behind = false;
  bool edge_on = false;
};

}  // namespace

std::vector<Index> welded_vertices(const Mesh& mesh) {
  return first_at_same_place(mesh.positions.size(), [&](Index i) { return mesh.positions[i]; });
}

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

std::vector<Edge> welded_edges(const Mesh& mesh) {
  const std::vector<Index> welded = welded_vertices(mesh);
  std::vector<Edge> edges;
  edges.reserve(mesh.corners.size());
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    const std::span<const Index> face = mesh.face(f);
    for (std::size_t k = 0; k < face.size(); ++k) {
      const Index a = welded[face[k]];
      const Index b = welded[face[(k + 1) % face.size()]];
      if (a != b) edges.emplace_back(a, b);
    }
  }
  return edges;
}

double signed_volume(const Mesh& mesh) {
  double volume = 0;
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    volume += dot(area_normal(mesh, f), mesh.positions[mesh.face(f)[0]] - mesh.positions[0]) / 6;
  }
  return volume;
}

double raised_share_of_underside(const Mesh& mesh, Axis up) {
  const std::size_t axis = component(up);
  const auto [low, high] =
      std::ranges::minmax(mesh.positions, {}, [&](const Vec3& p) { return p[axis]; });
  const double level = low[axis] + 1e-4 * (high[axis] - low[axis]);
  const std::vector<bool> upward = upward_faces(mesh, up, true);
  double whole = 0;
  double raised = 0;
  for (std::size_t f = 0; f < upward.size(); ++f) {
    const double area = upward[f] ? 0 : std::abs(area_normal(mesh, f)[axis]);
    whole += area;
    if (std::ranges::any_of(mesh.face(f),
                            [&](Index corner) { return mesh.positions[corner][axis] > level; }))
      raised += area;
  }
  return whole > 0 ? raised / whole : 0;
}

bool is_watertight(const Mesh& mesh) {
  const std::vector<Edge> edges = welded_edges(mesh);
  if (edges.size() != mesh.corners.size()) return false;
  const EdgeSet set(edges);
  // An edge that repeats shows when its twin is looked at.
  return std::ranges::all_of(
             edges, [&](const Edge& edge) { return set.count(edge.second, edge.first) == 1; }) &&
         signed_volume(mesh) > 0;
}

std::vector<Triangle> top_triangles(const Mesh& mesh, Axis up) {
  std::vector<Triangle> triangles = triangles_of(
      mesh, is_closed(mesh) ? upward_faces(mesh, up, true) : std::vector(mesh.face_count(), true));
  const auto turn = [&](const Triangle& t) {
    const auto at = [&](int k) { return plane_point(mesh.positions[t[k]], up); };
    return cross(at(1) - at(0), at(2) - at(0));
  };
  std::erase_if(triangles, [&](const Triangle& t) { return turn(t) == 0; });
  for (Triangle& t : triangles) {
    if (turn(t) < 0) std::swap(t[1], t[2]);
  }
  return triangles;
}

Axis choose_up(const Mesh& mesh, bool closed) {
  if (mesh.face_count() == 0) return cloud_up(mesh);
  if (closed) return thinnest_axis(mesh);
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

double winding_sign(const Mesh& mesh) {
  return is_closed(mesh) && signed_volume(mesh) < 0 ? -1 : 1;
}

std::vector<bool> upward_faces(const Mesh& mesh, Axis up, bool closed) {
  const double volume = closed ? signed_volume(mesh) : 0;
  std::vector<bool> upward(mesh.face_count());
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    const Vec3 normal = area_normal(mesh, f);
    upward[f] = (volume < 0 ? -1 : 1) * normal[component(up)] > kEdgeOn * length(normal);
  }
  return upward;
}

}  // namespace bumpfit
