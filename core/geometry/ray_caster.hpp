// Where a ray first meets a mesh, through a bounding volume hierarchy.
//
// CAD programs write long, thin triangles, whose upright boxes hold much of the part. So these are
// kept apart from the short ones, in boxes that lie along them.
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
  /// Returns the least share of the way along an edge that the caller's test gives, or infinity.
  /// The test gets triangles that have neither end of the edge, and gives NaN for a miss.
  [[nodiscard]] double along_edge(Index from, Index to,
                                  const std::function<double(const Triangle&)>& hit) const;

 private:
  using Axes = std::array<Vec3, 3>;

  /// A node's first child follows it.
  struct Node {
    std::array<Range, 3> box;
    Index first, end;  ///< These bound its triangles.
    Index second_child = 0;
    Index axes = kNoIndex;  ///< The box lies along these of `axes_`, and not along x, y and z.
    Triangle shared{};      ///< All its triangles have these vertices. The rest are kNoIndex.
  };
  struct Item;
  template <class Hit>
  struct Search;

  /// Adds the nodes of these items, and returns their box along x, y and z.
  std::array<Range, 3> build(std::span<Item> items, Index first);
  [[nodiscard]] std::array<Range, 3> box_of(std::span<const Item> items, const Axes& axes) const;
  void lean(Node& node, std::span<const Item> items);

  std::span<const Vec3> positions_;
  std::vector<Triangle> triangles_;
  std::vector<Node> nodes_;
  std::vector<Axes> axes_;
};

}  // namespace bumpfit
