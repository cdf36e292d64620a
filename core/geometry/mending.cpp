#include "core/geometry/mending.hpp"

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/geometry/cell_grid.hpp"
#include "core/geometry/disjoint_sets.hpp"
#include "core/geometry/edges.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"

namespace bumpfit {
namespace {

/// A thin box that lacks one of its twelve triangles is open by a third of what is left.
constexpr double kLargestMissingFace = 0.35;

/// Returns the welded edges that lie on an odd number of faces, the way that most of those run.
std::vector<Edge> open_edges(const Mesh& mesh) {
  const std::vector<Index> welded = welded_vertices(mesh);
  std::vector<Edge> edges;
  for (const auto& [edge, along, against] :
       unpaired_edges(welded.size(), [&](auto visit) { for_each_edge(mesh, welded, visit); })) {
    if ((along + against) % 2 == 1) edges.push_back(edge);
  }
  return edges;
}

/// `area` is twice the mesh's. The openings of a tube or a vase are no flaws: they are large, and
/// either round or more than one.
bool has_only_flaws(const Mesh& mesh, double area) {
  // Holes of any shape may take this share of the area, as they do in a scan.
  constexpr double kSmallHole = 0.005;
  constexpr int kMostCornersOfAFace = 4;
  struct Hole {
    Vec3 normal{};
    int corners = 0;
  };
  const std::vector<Edge> edges = open_edges(mesh);
  DisjointSets rims(mesh.positions.size());
  for (const auto& [from, to] : edges) rims.join(from, to);
  std::map<Index, Hole> holes;
  const std::vector<Vec3>& p = mesh.positions;
  for (const auto& [from, to] : edges) {
    const Index root = rims.root(from);
    holes[root].normal = holes[root].normal + cross(p[from] - p[root], p[to] - p[root]);
    const auto next = std::ranges::lower_bound(edges, Edge{to, 0});
    const bool runs_on = next != edges.end() && next->first == to &&
                         length(unit(p[to] - p[from]) - unit(p[next->second] - p[to])) < 1e-3;
    holes[root].corners += runs_on ? 0 : 1;
  }
  double round = 0;
  double all = 0;
  int large = 0;
  for (const auto& [root, hole] : holes) {
    const double size = length(hole.normal);
    all += size;
    round += hole.corners > kMostCornersOfAFace ? size : 0;
    large += size > kLargestMissingFace / 10 * area ? 1 : 0;
  }
  return round <= kSmallHole * area && large <= 1 && all <= kLargestMissingFace * area;
}

bool is_nearly_closed(const Mesh& mesh) {
  Vec3 sum{};
  double area = 0;
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    const Vec3 normal = area_normal(mesh, f);
    sum = sum + normal;
    area += length(normal);
  }
  // The normals of a solid cancel, so a sheet needs no further search.
  if (!(length(sum) < kLargestMissingFace * area)) return false;
  Mesh copy = bare_copy(mesh);
  weld_cracks(copy);
  // A sheet whose faces are wound both ways may get this far, but it encloses nothing.
  return has_only_flaws(copy, area) &&
         std::abs(signed_volume(copy)) > 1e-6 * area * std::sqrt(area);
}

/// Gives each loop of open edges a face.
void fill_holes(Mesh& mesh) {
  std::multimap<Index, Index> onward;
  for (const auto& [from, to] : open_edges(mesh)) onward.emplace(to, from);
  while (!onward.empty()) {
    const Index start = onward.begin()->first;
    for (auto step = onward.begin(); step != onward.end();) {
      const Index next = step->second;
      mesh.corners.push_back(next);
      onward.erase(step);
      step = next == start ? onward.end() : onward.find(next);
    }
    if (mesh.corners.size() >= mesh.face_starts.back() + 3U) mesh.end_face();
    mesh.corners.resize(mesh.face_starts.back());
  }
}

Mesh with_distinct_triangles(const Mesh& mesh) {
  return make_mesh(mesh.positions, distinct(renamed(triangles_of(mesh), welded_vertices(mesh))));
}

}  // namespace

double diagonal_of(const Mesh& mesh) {
  const std::array<Range, 3> box = bounds_of(mesh.positions);
  return length(Vec3{box[0].size(), box[1].size(), box[2].size()});
}

std::size_t weld_cracks(Mesh& mesh, std::optional<double> distance) {
  // Files with four or five digits leave cracks narrower than this share of the diagonal.
  constexpr double kWidestCrack = 1e-4;
  // A vertex moves by less than this share of its open edges, so that none of them collapses.
  constexpr double kEdgeShare = 0.25;
  const double widest = distance.value_or(kWidestCrack * diagonal_of(mesh));
  if (!(widest > 0 && is_finite(widest))) return 0;
  std::map<Index, double> reaches;
  for (const auto& [from, to] : open_edges(mesh)) {
    for (const Index end : {from, to}) {
      double& reach = reaches.try_emplace(end, widest).first->second;
      reach = std::min(reach, kEdgeShare * length(mesh.positions[from] - mesh.positions[to]));
    }
  }
  if (reaches.empty()) return 0;
  const std::vector<Index> welded = welded_vertices(mesh);
  CellGrid kept(widest);
  std::size_t moved = 0;
  for (const auto& [vertex, reach] : reaches) {
    if (const Vec3* other = kept.near(mesh.positions[vertex], reach)) {
      mesh.positions[vertex] = *other;
      ++moved;
    } else {
      kept.add(mesh.positions[vertex]);
    }
  }
  for (std::size_t v = 0; v < welded.size(); ++v) mesh.positions[v] = mesh.positions[welded[v]];
  return moved;
}

bool is_closed(const Mesh& mesh) {
  return mesh.face_count() > 0 && (open_edges(mesh).empty() || is_nearly_closed(mesh));
}

std::optional<Mesh> mended(const Mesh& mesh) {
  if (!is_nearly_closed(mesh) || open_edges(mesh).empty()) return std::nullopt;
  Mesh solid = bare_copy(mesh);
  weld_cracks(solid);
  solid = with_distinct_triangles(solid);
  fill_holes(solid);
  return with_distinct_triangles(solid);
}

}  // namespace bumpfit
