// The moving faces of a curved part, laid out flat.
#pragma once

#include "core/geometry/selection.hpp"

namespace bumpfit {

struct Chart {
  /// It has triangles at z = 0, which face up. A vertex of the part appears once for each side of a
  /// seam that it lies on.
  Mesh flat;
  std::vector<Index> sources;     ///< Each vertex stands for this welded vertex of the part.
  std::vector<bool> is_reversed;  ///< This triangle runs the other way round on the part.
  Box box;
  double period = 0;  ///< On a cylinder, x comes round after this length.
  double scale = 1;   ///< This is a cylinder's radius, or the length of a unit of the texture.
};

/// `welded` comes from welded_vertices(), and some of the faces must be marked.
Chart plane_chart(const Mesh& part, const std::vector<bool>& faces, std::span<const Index> welded,
                  Axis up);
/// A triangle that crosses the seam appears at both ends, and reaches a little beyond the box.
Chart cylinder_chart(const Mesh& part, const std::vector<bool>& faces,
                     std::span<const Index> welded, const Cylinder& cylinder);
/// Every marked face must have texture coordinates. The scale is not finite if they have no area.
Chart texture_chart(const Mesh& part, const std::vector<bool>& faces,
                    std::span<const Index> welded);

/// Returns whether a triangle reads backwards to someone who faces it. `sign` is -1 if the part is
/// wound to face inward.
bool is_mirrored(const Chart& chart, std::size_t triangle, double sign);

/// Flips each island along x if most of it is mirrored: a cylinder's about 0, and any other about
/// its own middle.
void flip_mirrored(Chart& chart, double sign);

/// Marks the triangles that lie under another.
std::vector<bool> overlapped_triangles(const Chart& chart);

/// Returns the most that the chart stretches or shrinks a length in this triangle, as a factor
/// above 1.
double distortion_of(const Chart& chart, const Mesh& part, std::size_t triangle);

}  // namespace bumpfit
