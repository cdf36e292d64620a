// Where a ray first meets a mesh, through a bounding volume hierarchy.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// It keeps a reference to the positions. Casts may run on several threads.
class RayCaster {
 public:
  RayCaster(std::span<const Vec3> positions, std::vector<Triangle> triangles);

  /// Returns the least t within `span` at which origin + t direction meets that side of a triangle,
  /// or infinity. Side 1 is the one from which it runs counter-clockwise, and -1 is the other.
  [[nodiscard]] double cast(const Vec3& origin, const Vec3& direction, Range span,
                            double side) const;
  /// This does the same with the caller's own test, which gives a triangle's t, or NaN.
  [[nodiscard]] double nearest(const Vec3& origin, const Vec3& direction, Range span,
                               const std::function<double(const Triangle&)>& hit) const;

 private:
  /// A node's first child follows it.
  struct Node {
    std::array<Range, 3> box;
    Index first, end;  ///< These bound its triangles.
    Index second_child = 0;
  };

  void build(Index first, Index end);

  std::span<const Vec3> positions_;
  std::vector<Triangle> triangles_;
  std::vector<Node> nodes_;
};

}  // namespace bumpfit
