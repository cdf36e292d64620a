// A table of a lamp's intensity by direction, in the C-planes that IES and EULUMDAT files share.
#pragma once

#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// The angles are in degrees, and rise.
struct Photometry {
  std::vector<double> polar;    ///< They count from the lamp's axis. Beyond them it is dark.
  std::vector<double> planes;   ///< They go round the axis, and cover at least 0 to 360.
  std::vector<double> candela;  ///< It has a value for each polar angle, plane by plane.

  /// Interpolates linearly. The point is the polar angle and the plane.
  [[nodiscard]] double at(Point angles) const;
  /// Returns the lumens.
  [[nodiscard]] double flux() const;
};

/// The plane 0 holds +x, or +y for a lamp that points along x. The planes run anticlockwise as seen
/// from behind the lamp.
class LampFrame {
 public:
  explicit LampFrame(const Vec3& axis);

  /// These two convert between a unit vector and its polar angle and plane.
  [[nodiscard]] Point angles_of(const Vec3& way) const;
  [[nodiscard]] Vec3 way_at(Point angles) const;

 private:
  Vec3 axis_, first_, second_;
};

}  // namespace bumpfit
