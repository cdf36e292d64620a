// Carries heights from a chart onto its part, along the part's normals, and measures them back.
#pragma once

#include "core/geometry/chart.hpp"
#include "core/geometry/surface.hpp"

namespace bumpfit {

/// Heights come one for each vertex of the chart.
struct Wrap {
  Mesh part;
  Chart chart;
  Axis up = Axis::kZ;
  double sign = 1;            ///< It is -1 if the part's faces are wound to face inward.
  std::vector<Index> welded;  ///< The next two are indexed by these.
  std::vector<Vec3> normals;  ///< They point outward, and are 0 where no face gives one.
  /// This share of its height moves a vertex, which is 0 if it is still.
  std::vector<double> shares;

  /// The displacement fades over the distance `fade` towards the faces that are not marked.
  Wrap(Mesh mesh, const std::vector<bool>& faces, std::vector<Index> same_place, Chart flat,
       Axis up_axis, double winding, double fade);

  /// Returns the heights that the part takes: faded, and the same on all sides of a seam.
  [[nodiscard]] std::vector<double> settled(std::span<const double> heights) const;
  /// Returns the part, moved by heights that have settled.
  [[nodiscard]] Mesh moved_by(std::span<const double> heights) const;
  /// Returns a flag for each of the part's vertices.
  [[nodiscard]] std::vector<bool> moves() const;

  /// Returns the chart with the distance from the part to a finished mesh, along each normal. Where
  /// the mesh has no surface, the height is NaN and the triangles are left out.
  [[nodiscard]] Surface measured(const Mesh& finished) const;
  /// Returns the farthest that a finished mesh lies from a vertex that should not have moved.
  [[nodiscard]] double strayed(const Mesh& finished) const;
  /// Returns, for each welded vertex, how far the part's own faces leave it free to go along its
  /// normal: inward as the low end, and outward as the high one.
  [[nodiscard]] std::vector<Range> clearances() const;
};

struct WrappedSolid {
  Mesh mesh;  ///< Its faces are triangles that face outward.
  /// This is measured under the vertices that move, and is 0 if they have no wall.
  double thinnest;
  bool crosses_itself = false;  ///< Only the inner wall of a shell is tested for this.
};

/// `finished` is the wrap's part after it has moved. With a thickness, an open part gets an inner
/// wall that far under its deepest point, and a rim between the two.
WrappedSolid solid_of(const Wrap& wrap, const Mesh& finished, std::optional<double> thickness);

}  // namespace bumpfit
