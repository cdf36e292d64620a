#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/base/groups.hpp"
#include "core/geometry/edges.hpp"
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

/// Moves vertices of the rims onto those that lie within `rounding` of them, as seen from above.
void align_rims(Mesh& solid, Axis up, std::span<const Triangle> top, double rounding) {
  Mesh plan = make_mesh(solid.positions, top);
  for (Vec3& p : plan.positions) p[component(up)] = 0;
  weld_cracks(plan, rounding);
  for (std::size_t v = 0; v < plan.positions.size(); ++v)
    solid.positions[v] =
        space_point(plane_point(plan.positions[v], up), solid.positions[v][component(up)], up);
}

/// Cuts each edge of a rim wherever another rim has a vertex above or below it, so that the two
/// sides of a step have the same edges.
void cut_rims(Mesh& solid, Axis up, std::vector<Triangle>& top, double rounding) {
  const auto at = [&](Index vertex) { return plane_point(solid.positions[vertex], up); };
  const std::vector<Edge> rim = rim_of(top);
  std::vector<Point> places = mapped(rim, [&](const Edge& edge) { return at(edge.first); });
  std::ranges::sort(places, {}, [](Point p) { return std::pair{p.x, p.y}; });
  places.erase(std::ranges::unique(places).begin(), places.end());
  for (std::size_t i = 0; i < top.size(); ++i) {
    for (std::size_t k = 0; k < 3; ++k) {
      const Index from = top[i][k];
      const Index to = top[i][(k + 1) % 3];
      const Index apex = top[i][(k + 2) % 3];
      if (!std::ranges::binary_search(rim, Edge{from, to})) continue;
      const Point way = at(to) - at(from);
      const double size = length(way);
      std::map<double, Point> cuts;
      for (auto p = std::ranges::lower_bound(places, std::min(at(from).x, at(to).x) - rounding, {},
                                             &Point::x);
           p != places.end() && p->x <= std::max(at(from).x, at(to).x) + rounding; ++p) {
        const double along = dot(way, *p - at(from)) / size;
        if (along > rounding && along < size - rounding && *p != at(apex) &&
            std::abs(cross(way, *p - at(from))) <= rounding * size)
          cuts.emplace(along / size, *p);
      }
      const Range heights{solid.positions[from][component(up)], solid.positions[to][component(up)]};
      // The last piece stays in the triangle's place, and the others are looked at later.
      for (const auto& [share, place] : cuts) {
        const auto cut = static_cast<Index>(solid.positions.size());
        solid.positions.push_back(space_point(place, heights.low + share * heights.size(), up));
        top.push_back({std::exchange(top[i][k], cut), cut, apex});
      }
    }
  }
}

/// Numbers the vertices so that those over one place follow each other upward, and joins the ones
/// that are level to within `rounding`. Returns the lowest vertex over each vertex's place.
std::vector<Index> stack_vertices(Mesh& solid, Axis up, std::vector<Triangle>& top,
                                  double rounding) {
  const std::vector<Vec3> given = std::exchange(solid.positions, {});
  std::vector<Index> order = all_indices(given.size());
  std::ranges::stable_sort(order, {}, [&](Index v) { return upright(given[v], up); });
  std::vector<Index> lowest;
  std::vector<Index> names(given.size());
  for (const Index v : order) {
    const bool is_over =
        !lowest.empty() && plane_point(given[v], up) == plane_point(solid.positions.back(), up);
    if (!is_over || length(given[v] - solid.positions.back()) > rounding) {
      lowest.push_back(is_over ? lowest.back() : static_cast<Index>(lowest.size()));
      solid.positions.push_back(given[v]);
    }
    names[v] = static_cast<Index>(lowest.size() - 1);
  }
  top = renamed(std::move(top), names);
  return lowest;
}

}  // namespace

std::vector<Edge> rim_of(std::span<const Triangle> triangles) {
  const auto for_each = [&](auto visit) {
    for (const Triangle& t : triangles) {
      for (std::size_t k = 0; k < 3; ++k) visit(t[k], t[(k + 1) % 3]);
    }
  };
  Index last = 0;
  for_each([&](Index from, Index) { last = std::max(last, from); });
  std::vector<Edge> rim;
  for (const auto& [edge, along, against] : unpaired_edges(last + std::size_t{1}, for_each)) {
    if (against == 0) rim.insert(rim.end(), along, edge);
  }
  return rim;
}

Mesh make_solid(const Mesh& given, Axis up, double floor) {
  const std::optional<Mesh> sound = mended(given);
  const Mesh& mesh = sound ? *sound : given;
  return solid_under(mesh, exposed_triangles(mesh, up), up, floor);
}

Mesh solid_under(const Mesh& mesh, std::vector<Triangle> top, Axis up, double floor) {
  // A file's six digits leave the top of a wall within this share of the diagonal of its foot.
  constexpr double kPlumb = 1e-5;
  Mesh solid;
  // What is reserved and never written takes no memory, while a list that grows is copied.
  solid.positions.reserve(2 * mesh.positions.size());
  solid.face_starts.reserve(2 * top.size());
  solid.corners.reserve(6 * top.size());
  std::vector<Index> place(mesh.positions.size(), kNoIndex);
  const auto add_vertex = [&](const Vec3& position) {
    solid.positions.push_back(position);
    return static_cast<Index>(solid.positions.size() - 1);
  };

  for (Triangle& t : top) {
    for (Index& corner : t) {
      if (place[corner] == kNoIndex) place[corner] = add_vertex(mesh.positions[corner]);
      corner = place[corner];
    }
  }
  std::vector<Edge> rim = rim_of(top);
  std::vector<Index> lowest = all_indices(solid.positions.size());
  // One side of a step would be out of a hub's sight.
  const std::optional<Point> hub = hub_of(solid, up, rim);
  if (!hub) {
    const double rounding = kPlumb * diagonal_of(solid);
    align_rims(solid, up, top, rounding);
    cut_rims(solid, up, top, rounding);
    lowest = stack_vertices(solid, up, top, rounding);
    rim = rim_of(top);
  }
  for (const Triangle& t : top) solid.add_triangle(t);

  std::vector<Index> below(solid.positions.size(), kNoIndex);
  const auto under = [&](Index vertex) {
    Index& own = below[lowest[vertex]];
    if (own == kNoIndex)
      own = add_vertex(space_point(plane_point(solid.positions[vertex], up), floor, up));
    return own;
  };
  // A wall takes in every vertex along its upright sides, where other walls meet it.
  const auto add_fan = [&](Index apex, Index from, Index to) {
    for (; from != to; from = from < to ? from + 1 : from - 1)
      solid.add_triangle({apex, from, from < to ? from + 1 : from - 1});
  };
  std::map<Edge, Edge> in_plan;
  for (const auto& [from, to] : rim) in_plan[{lowest[from], lowest[to]}] = {from, to};
  for (const auto& [from, to] : rim) {
    const auto step = in_plan.find({lowest[to], lowest[from]});
    if (step == in_plan.end()) {
      const Index low_from = under(from);
      const Index low_to = under(to);
      add_fan(to, from, lowest[from]);
      solid.add_triangle({to, lowest[from], low_from});
      solid.add_triangle({lowest[to], low_from, low_to});
      add_fan(low_from, lowest[to], to);
    } else if (lowest[from] < lowest[to]) {
      const auto [other_to, other_from] = step->second;
      add_fan(to, from, other_from);
      add_fan(other_from, other_to, to);
    }
  }
  // A fan is far smaller, but only the top's own triangles can follow every outline.
  if (hub) {
    const Index middle = add_vertex(space_point(*hub, floor, up));
    for (const auto& [from, to] : rim) solid.add_triangle({middle, below[to], below[from]});
  } else {
    for (const Triangle& t : top) {
      const Triangle low = {under(t[0]), under(t[1]), under(t[2])};
      solid.add_triangle({low[0], low[2], low[1]});
    }
  }
  return solid;
}

}  // namespace bumpfit
