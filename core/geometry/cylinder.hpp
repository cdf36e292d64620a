// The axis that a wall runs round, and how it is found.
#pragma once

#include <optional>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

struct AxisLine {
  Vec3 point{};
  Vec3 direction{};
};

/// An axis with a frame round it. Angles start at the first axis of the plane under `up`.
class Cylinder {
 public:
  /// The direction must not lie in the plane.
  Cylinder(const AxisLine& axis, Axis up);

  /// Returns the part of a vector that lies across the axis.
  [[nodiscard]] Point across(const Vec3& v) const { return {dot(v, first_), dot(v, second_)}; }
  [[nodiscard]] Point from_axis(const Vec3& p) const { return across(p - point_); }
  [[nodiscard]] double angle_of(const Vec3& p) const {
    return std::atan2(from_axis(p).y, from_axis(p).x);
  }
  /// It counts from the point of the axis that is nearest the origin.
  [[nodiscard]] double along(const Vec3& p) const { return dot(p, direction_); }

 private:
  Vec3 point_, direction_, first_, second_;
};

/// Returns the coordinate axis that is nearest a direction, z on a tie.
Axis nearest_axis(const Vec3& direction);

/// Returns the line along `up` through the middle of the mesh's bounding box.
AxisLine middle_line(const Mesh& mesh, Axis up);

/// Returns the line that the normals of most of the marked faces meet, so a handle does not pull
/// it. The search starts from `up` if that is given. The line lies along a coordinate axis, and is
/// the middle line, wherever that fits as well.
AxisLine fit_axis(const Mesh& mesh, const std::vector<bool>& faces, std::optional<Axis> up);

}  // namespace bumpfit
