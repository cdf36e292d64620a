#include <algorithm>
#include <cstdint>

#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/geometry/refine_parts.hpp"

namespace bumpfit {
namespace {

/// Returns the index of the mean of two values, which is appended the first time.
Index midpoint(Index a, Index b, std::vector<Vec3>& values,
               std::unordered_map<std::uint64_t, Index>& known) {
  if (a == b || a == kNoIndex || b == kNoIndex) return a;
  const auto [entry, is_new] = known.try_emplace(edge_key(a, b), values.size());
  if (is_new) values.push_back(0.5 * (values[a] + values[b]));
  return entry->second;
}

/// Whether an edge is cut depends on the edge alone, so neighbours agree without a search.
void bisect(std::array<Corner, 3> t, double edge, bool leads, MeshCutter& cutter,
            std::vector<Corner>& pieces) {
  std::size_t longest = t.size();
  double longest_length = edge;
  for (std::size_t k = 0; k < t.size(); ++k) {
    const Corner& next = t[(k + 1) % 3];
    const double size = length(cutter.position(t[k]) - cutter.position(next));
    if (size > longest_length && (leads || cutter.is_cut(t[k], next))) {
      longest = k;
      longest_length = size;
    }
  }
  if (longest == t.size()) return void(pieces.insert(pieces.end(), t.begin(), t.end()));
  // NOLINTNEXTLINE(modernize-use-ranges): Clang 14 cannot compile that form
  std::rotate(t.begin(), t.begin() + longest, t.end());
  const Corner middle = cutter.middle(t[0], t[1]);
  bisect({t[0], middle, t[2]}, edge, leads, cutter, pieces);
  bisect({middle, t[1], t[2]}, edge, leads, cutter, pieces);
}

/// Halving keeps a triangle's shape, so it would turn a sliver into many more slivers.
bool has_long_slivers(const Mesh& mesh, const std::vector<bool>& moving, double edge) {
  // A sliver is less high than this share of its length, and has an angle under 12 degrees or so.
  constexpr double kSliverHeight = 0.1;
  // Slivers on less than this share of the area are not worth the slower method.
  constexpr double kAreaShare = 0.01;
  double all = 0;
  double slivers = 0;
  for (const Triangle& t : triangles_of(mesh, moving)) {
    const Vec3 a = mesh.positions[t[1]] - mesh.positions[t[0]];
    const Vec3 b = mesh.positions[t[2]] - mesh.positions[t[0]];
    const double longest = std::max({length(a), length(b), length(a - b)});
    const double area = length(cross(a, b));
    all += area;
    if (longest > edge && area < kSliverHeight * longest * longest) slivers += area;
  }
  return slivers > kAreaShare * all;
}

}  // namespace

MeshCutter::MeshCutter(Mesh& mesh) : mesh_(mesh), welded_(welded_vertices(mesh)) {}

Corner MeshCutter::corner(Index k) const {
  return {mesh_.corners[k], mesh_.corner_textures.empty() ? kNoIndex : mesh_.corner_textures[k],
          mesh_.corner_normals.empty() ? kNoIndex : mesh_.corner_normals[k]};
}

Corner MeshCutter::middle(const Corner& a, const Corner& b) {
  const Index vertex = midpoint(welded(a), welded(b), mesh_.positions, vertices_);
  if (vertex == welded_.size()) {
    welded_.push_back(vertex);
    mesh_.parents.push_back({a.vertex, b.vertex});
  }
  return {vertex, midpoint(a.texture, b.texture, mesh_.textures, textures_),
          midpoint(a.normal, b.normal, mesh_.normals, normals_)};
}

void MeshCutter::replace_faces(std::vector<std::vector<Corner>> pieces, std::vector<bool>& moving) {
  Mesh result;
  std::vector<bool> now_moving;
  for (std::size_t face = 0; face < pieces.size(); ++face) {
    const std::size_t sides = pieces[face].empty() ? mesh_.face(face).size() : 3;
    for (Index k = mesh_.face_starts[face]; pieces[face].size() < sides; ++k)
      pieces[face].push_back(corner(k));
    for (std::size_t k = 0; k < pieces[face].size(); ++k) {
      const Corner& c = pieces[face][k];
      result.corners.push_back(c.vertex);
      if (!mesh_.corner_textures.empty()) result.corner_textures.push_back(c.texture);
      if (!mesh_.corner_normals.empty()) result.corner_normals.push_back(c.normal);
      if ((k + 1) % sides != 0) continue;
      result.end_face();
      mesh_.source_faces.push_back(static_cast<Index>(face));
      now_moving.push_back(moving[face]);
    }
  }
  mesh_.face_starts = std::move(result.face_starts);
  mesh_.corners = std::move(result.corners);
  mesh_.corner_textures = std::move(result.corner_textures);
  mesh_.corner_normals = std::move(result.corner_normals);
  mesh_.groups.clear();
  mesh_.run_starts.clear();
  moving = std::move(now_moving);
}

double refinement_estimate(const Mesh& mesh, const std::vector<bool>& moving, double edge) {
  double count = 0;
  for (const Triangle& t : triangles_of(mesh, moving)) {
    const Vec3 a = mesh.positions[t[1]] - mesh.positions[t[0]];
    const Vec3 b = mesh.positions[t[2]] - mesh.positions[t[0]];
    count += 2 * length(cross(a, b)) / (edge * edge) + (length(a) + length(b)) / edge;
  }
  return count;
}

void refine(Mesh& mesh, std::vector<bool>& moving, double edge) {
  if (has_long_slivers(mesh, moving, edge)) return refine_with_flips(mesh, moving, edge);
  MeshCutter cutter(mesh);
  std::vector<std::vector<Corner>> pieces(mesh.face_count());
  std::vector<Triangle> parts;
  // Moving faces decide which edges are cut, so they go first.
  for (const bool leads : {true, false}) {
    for (std::size_t face = 0; face < pieces.size(); ++face) {
      if (moving[face] != leads) continue;
      triangulate(mesh, face, parts);
      for (const Triangle& t : parts)
        bisect({cutter.corner(t[0]), cutter.corner(t[1]), cutter.corner(t[2])}, edge, leads, cutter,
               pieces[face]);
      if (pieces[face].size() == 3 * parts.size()) pieces[face] = {};  // The face stays whole.
    }
  }
  cutter.replace_faces(std::move(pieces), moving);
}

}  // namespace bumpfit
