#include "core/geometry/orientation.hpp"

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/geometry/disjoint_sets.hpp"
#include "core/geometry/edges.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/neighbours.hpp"
#include "core/geometry/selection.hpp"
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

/// Calls visit(f, g, agree) for each edge that only the faces f and g have. They agree if they run
/// along it in opposite ways.
template <class Visit>
void for_each_joint(const Mesh& mesh, std::span<const Index> welded, const Visit& visit) {
  std::vector<Edge> edges;
  std::vector<Index> owners;
  for (Index f = 0; f < mesh.face_count(); ++f) {
    const std::span<const Index> face = mesh.face(f);
    for (std::size_t k = 0; k < face.size(); ++k)
      edges.emplace_back(welded[face[k]], welded[face[(k + 1) % face.size()]]);
    owners.resize(edges.size(), f);
  }
  const std::vector<Index> first = first_at_same_place(edges.size(), [&](Index k) {
    const auto [low, high] = std::minmax(edges[k].first, edges[k].second);
    return Vec3{static_cast<double>(low), static_cast<double>(high), 0};
  });
  std::vector<Index> counts(edges.size());
  for (const Index k : first) ++counts[k];
  for (Index k = 0; k < edges.size(); ++k) {
    if (first[k] != k && counts[first[k]] == 2 && edges[k].first != edges[k].second)
      visit(owners[k], owners[first[k]], edges[k] != edges[first[k]]);
  }
}

/// Returns a copy in which each body's faces are wound as most of its area is.
Mesh wound_alike(const Mesh& mesh) {
  // The item 2f is the face f as it is wound, and 2f + 1 is that face reversed.
  DisjointSets sides(2 * mesh.face_count());
  for_each_joint(mesh, welded_vertices(mesh), [&](Index f, Index g, bool agree) {
    sides.join(2 * f, 2 * g + (agree ? 0 : 1));
    sides.join(2 * f + 1, 2 * g + (agree ? 1 : 0));
  });
  std::vector<double> areas(2 * mesh.face_count());
  for (Index f = 0; f < mesh.face_count(); ++f)
    areas[sides.root(2 * f)] += length(area_normal(mesh, f));
  const auto rank = [&](Index item) {
    return std::pair{areas[sides.root(item)], sides.root(item)};
  };
  Mesh alike = bare_copy(mesh);
  for (Index f = 0; f < mesh.face_count(); ++f) {
    if (rank(2 * f + 1) > rank(2 * f))
      std::ranges::reverse(
          std::span(alike.corners).subspan(mesh.face_starts[f], mesh.face(f).size()));
  }
  return alike;
}

}  // namespace

std::vector<Index> welded_vertices(const Mesh& mesh) {
  return first_at_same_place(mesh.positions.size(), [&](Index i) { return mesh.positions[i]; });
}

Axis thinnest_axis(const Mesh& mesh) {
  const std::array<Range, 3> box = bounds_of(mesh.positions);
  Axis best = Axis::kZ;
  for (const Axis axis : {Axis::kY, Axis::kX}) {
    if (box[component(axis)].size() < box[component(best)].size() * (1 - 1e-9)) best = axis;
  }
  return best;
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
  const Range heights = bounds_of(mesh.positions)[axis];
  const double level = heights.low + 1e-4 * heights.size();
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

bool is_watertight(const Mesh& mesh, std::span<const Index> welded) {
  const auto for_each = [&](auto visit) { for_each_edge(mesh, welded, visit); };
  if (!unpaired_edges(welded.size(), for_each).empty()) return false;
  // No edge may repeat, or end where it starts. Those from v end at heads[first[v] .. first[v +
  // 1]).
  std::vector<Index> first(welded.size() + 1);
  for_each([&](Index from, Index) { ++first[from]; });
  std::partial_sum(first.begin(), first.end(), first.begin());
  std::vector<Index> heads(mesh.corners.size());
  for_each([&](Index from, Index to) { heads[--first[from]] = to; });
  for (Index v = 0; v < welded.size(); ++v) {
    const std::span own = std::span(heads).subspan(first[v], first[v + 1] - first[v]);
    std::ranges::sort(own);
    if (std::ranges::adjacent_find(own) != own.end() || std::ranges::count(own, v) > 0)
      return false;
  }
  return signed_volume(mesh) > 0;
}

std::vector<bool> top_faces(const Mesh& mesh, Axis up) {
  return upward_faces(wound_alike(mesh), up, true);
}

std::vector<Triangle> top_triangles(const Mesh& mesh, Axis up, bool closed) {
  std::vector<Triangle> triangles =
      triangles_of(mesh, closed ? top_faces(mesh, up) : std::vector<bool>());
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

std::vector<Triangle> exposed_triangles(const Mesh& mesh, Axis up) {
  // Slivers along the outline of a hidden patch may show this share of its area.
  constexpr double kGlimpse = 1e-3;
  const std::vector<Index> welded = welded_vertices(mesh);
  const Mesh top = make_mesh(mesh.positions,
                             distinct(renamed(top_triangles(mesh, up, is_closed(mesh)), welded)));
  const std::size_t count = top.face_count();
  DisjointSets patches(count);
  for_each_joint(top, welded, [&](Index f, Index g, bool agree) {
    if (agree) patches.join(g, f);
  });
  std::vector<bool> shows(count, true);
  if (std::ranges::any_of(all_indices(count),
                          [&](Index f) { return patches.root(f) != patches.root(0); }))
    drop_covered(top, up, Cover::kWholly, shows);
  std::vector<double> exposure(count);
  for (Index f = 0; f < count; ++f)
    exposure[patches.root(f)] +=
        (shows[f] ? 1 : -kGlimpse) * std::abs(area_normal(top, f)[component(up)]);
  for (Index f = 0; f < count; ++f) shows[f] = exposure[patches.root(f)] >= 0;
  return triangles_of(top, shows);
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
  return by_index(mesh.face_count(), [&](Index f) {
    const Vec3 normal = area_normal(mesh, f);
    return (volume < 0 ? -1 : 1) * normal[component(up)] > kEdgeOn * length(normal);
  });
}

}  // namespace bumpfit
