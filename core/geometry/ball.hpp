// Where a ball that comes from above can touch a surface.
#pragma once

#include "core/geometry/surface.hpp"

namespace bumpfit {

/// The vertices stand for the surface, so the flat facets of a smooth hollow do not hinder the
/// ball. Queries may run on several threads.
class BallProbe {
 public:
  /// The surface must outlive the probe.
  explicit BallProbe(const Surface& surface);

  /// Returns those that some triangle uses.
  [[nodiscard]] const std::vector<Index>& vertices() const { return vertices_; }

  /// Returns the vertices that no ball of this radius comes within `depth` of.
  [[nodiscard]] std::vector<Index> missed(std::span<const Index> vertices, double radius,
                                          double depth) const;
  /// Returns the radius of the largest ball that misses none of them, or infinity if that is over
  /// `most`.
  [[nodiscard]] double largest_radius(std::span<const Index> vertices, double depth,
                                      double most) const;
  /// Returns the most material that a ball leaves over any of them, or 0 if that is under `least`.
  [[nodiscard]] double deepest_rest(std::span<const Index> vertices, double radius,
                                    double least) const;

 private:
  /// A box that leans as its points do, and so is thin. An upright one on a slope would reach into
  /// every ball that rests nearby, however fine the mesh.
  struct Bounds {
    std::array<Vec3, 3> axes;
    Vec3 middle, half;  ///< These are measured along the axes.

    Bounds() = default;
    explicit Bounds(std::span<const Vec3> points);
    [[nodiscard]] double squared_distance(const Vec3& to) const;
  };

  void build(std::size_t node, std::size_t first, std::size_t end);
  /// Lowers `squared` to the nearest point's squared distance, if any is nearer, and sets `found`.
  void find_nearest(const Vec3& to, std::size_t node, std::size_t first, std::size_t end,
                    double& squared, const Vec3*& found) const;
  [[nodiscard]] bool reaches(Index vertex, double radius, double depth) const;

  const Surface& surface_;
  std::vector<Index> vertices_;
  std::vector<Vec3> normals_;
  std::vector<Vec3> points_;  ///< They are in the order of a binary tree, which halves each range.
  std::vector<Bounds> nodes_;
};

}  // namespace bumpfit
