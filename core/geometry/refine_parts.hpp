// What the two ways of refining a mesh share.
#pragma once

#include <unordered_map>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

struct Corner {
  Index vertex, texture, normal;
};

inline std::uint64_t edge_key(Index a, Index b) {
  return std::uint64_t{std::min(a, b)} << 32U | std::max(a, b);
}

/// Adds corners to a mesh, and at last replaces its faces by their pieces.
class MeshCutter {
 public:
  explicit MeshCutter(Mesh& mesh);

  /// Vertices at the same place have the same number here.
  [[nodiscard]] Index welded(const Corner& c) const { return welded_[c.vertex]; }
  [[nodiscard]] const Vec3& position(const Corner& c) const { return mesh_.positions[c.vertex]; }
  [[nodiscard]] Corner corner(Index k) const;
  [[nodiscard]] bool is_cut(const Corner& a, const Corner& b) const {
    return vertices_.contains(edge_key(welded(a), welded(b)));
  }
  /// Returns the corner in the middle of an edge. Its neighbours get the same vertex.
  Corner middle(const Corner& a, const Corner& b);
  /// Each face has three corners for each of its pieces, or none if it stays whole.
  void replace_faces(std::vector<std::vector<Corner>> pieces, std::vector<bool>& moving);

 private:
  using Midpoints = std::unordered_map<std::uint64_t, Index>;

  Mesh& mesh_;
  std::vector<Index> welded_;
  Midpoints vertices_, textures_, normals_;
};

/// Refines as refine() does, and also flips edges within flat areas, so that slivers do not last.
void refine_with_flips(Mesh& mesh, std::vector<bool>& moving, double edge);

}  // namespace bumpfit
