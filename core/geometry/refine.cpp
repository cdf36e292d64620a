#include <algorithm>
#include <cstdint>
#include <unordered_map>

#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"

namespace bumpfit {
namespace {

struct Corner {
  Index vertex, texture, normal;
};

using Midpoints = std::unordered_map<std::uint64_t, Index>;

std::uint64_t edge_key(Index a, Index b) {
  return std::uint64_t{std::min(a, b)} << 32U | std::max(a, b);
}

/// Returns the index of the mean of two values, which is appended the first time.
Index midpoint(Index a, Index b, std::vector<Vec3>& values, Midpoints& known) {
  if (a == b || a == kNoIndex || b == kNoIndex) return a;
  const auto [entry, is_new] = known.try_emplace(edge_key(a, b), values.size());
  if (is_new) values.push_back(0.5 * (values[a] + values[b]));
  return entry->second;
}

/// Whether an edge is cut depends on the edge alone, so neighbours agree without a search.
class Refiner {
 public:
  Refiner(Mesh& mesh, double edge) : mesh_(mesh), limit_(edge), welded_(welded_vertices(mesh)) {}

  /// Moving faces decide which edges are cut, so they go first.
  void run(std::vector<bool>& moving) {
    std::vector<std::vector<Corner>> pieces(mesh_.face_count());
    for (const bool leads : {true, false}) {
      for (std::size_t face = 0; face < pieces.size(); ++face) {
        if (moving[face] == leads) cut_face(face, leads, pieces[face]);
      }
    }
    Mesh result;
    std::vector<bool> now_moving;
    for (std::size_t face = 0; face < pieces.size(); ++face) {
      const std::size_t sides = pieces[face].empty() ? mesh_.face(face).size() : 3;
      for (Index k = mesh_.face_starts[face]; pieces[face].size() < sides; ++k) {
        pieces[face].push_back(corner(k));
      }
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
    moving = std::move(now_moving);
  }

 private:
  [[nodiscard]] Corner corner(Index k) const {
    return {mesh_.corners[k], mesh_.corner_textures.empty() ? kNoIndex : mesh_.corner_textures[k],
            mesh_.corner_normals.empty() ? kNoIndex : mesh_.corner_normals[k]};
  }

  /// Leaves `pieces` empty if the face stays whole.
  void cut_face(std::size_t face, bool leads, std::vector<Corner>& pieces) {
    triangulate(mesh_, face, parts_);
    for (const Triangle& t : parts_) cut({corner(t[0]), corner(t[1]), corner(t[2])}, leads, pieces);
    if (pieces.size() == 3 * parts_.size()) pieces = {};
  }

  void cut(std::array<Corner, 3> t, bool leads, std::vector<Corner>& pieces) {
    std::size_t longest = t.size();
    double longest_length = limit_;
    for (std::size_t k = 0; k < t.size(); ++k) {
      const Index a = t[k].vertex;
      const Index b = t[(k + 1) % 3].vertex;
      const double size = length(mesh_.positions[a] - mesh_.positions[b]);
      if (size > longest_length && (leads || vertices_.contains(vertex_key(a, b)))) {
        longest = k;
        longest_length = size;
      }
    }
    if (longest == t.size()) return void(pieces.insert(pieces.end(), t.begin(), t.end()));
    // NOLINTNEXTLINE(modernize-use-ranges): Clang 14 cannot compile that form
    std::rotate(t.begin(), t.begin() + longest, t.end());
    const Corner middle{middle_vertex(t[0].vertex, t[1].vertex),
                        midpoint(t[0].texture, t[1].texture, mesh_.textures, textures_),
                        midpoint(t[0].normal, t[1].normal, mesh_.normals, normals_)};
    cut({t[0], middle, t[2]}, leads, pieces);
    cut({middle, t[1], t[2]}, leads, pieces);
  }

  [[nodiscard]] std::uint64_t vertex_key(Index a, Index b) const {
    return edge_key(welded_[a], welded_[b]);
  }

  Index middle_vertex(Index a, Index b) {
    const Index middle = midpoint(welded_[a], welded_[b], mesh_.positions, vertices_);
    if (middle == welded_.size()) {
      welded_.push_back(middle);
      mesh_.parents.push_back({a, b});
    }
    return middle;
  }

  Mesh& mesh_;
  double limit_;
  std::vector<Index> welded_;
  Midpoints vertices_, textures_, normals_;
  std::vector<Triangle> parts_;
};

}  // namespace

double refinement_estimate(const Mesh& mesh, const std::vector<bool>& moving, double edge) {
  double count = 0;
  for (const Triangle& t : triangles_of(mesh, moving)) {
    const Vec3 a = mesh.positions[t[1]] - mesh.positions[t[0]];
    const Vec3 b = mesh.positions[t[2]] - mesh.positions[t[0]];
    count += 2 * length(cross(a, b)) / (edge * edge) + (length(a) + length(b)) / edge;
  }
  return count;
}

void refine(Mesh& mesh, std::vector<bool>& moving, double edge) { Refiner(mesh, edge).run(moving); }

}  // namespace bumpfit
