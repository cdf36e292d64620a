// Which faces can be seen from outside: from above, or from all round an axis.
#pragma once

#include <span>
#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// A coarse face that is partly covered may yet be refined into faces that are not.
enum class Cover { kWholly, kAtAMiddle };

/// Unmarks the faces that something covers, as seen along `up`.
void drop_covered(const Mesh& mesh, Axis up, Cover cover, std::vector<bool>& faces);

/// An axis along `up`, through a point of the plane.
struct Cylinder {
  Axis up;
  Point axis;

  [[nodiscard]] Point from_axis(const Vec3& p) const { return plane_point(p, up) - axis; }
  [[nodiscard]] double angle_of(const Vec3& p) const {
    return std::atan2(from_axis(p).y, from_axis(p).x);
  }
};

/// Its axis runs through the middle of the mesh's bounding box.
Cylinder centered_cylinder(const Mesh& mesh, Axis up);

/// Returns the axis round which the most of the mesh faces squarely in or out, z on a tie.
Axis roundest_axis(const Mesh& mesh);

/// Returns 1 if the faces of a wall round this axis are wound to face outward, and else -1.
double wall_sign(const Mesh& mesh, const Cylinder& cylinder);

/// Marks the faces that look away from the axis, but for those of a handle or another appendage.
std::vector<bool> outer_wall(const Mesh& mesh, const Cylinder& cylinder);

}  // namespace bumpfit
