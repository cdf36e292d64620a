// A source of light: a parallel beam or a lamp, which may have a size.
#pragma once

#include <optional>
#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

struct Light {
  Vec3 direction{0, 0, 1};       ///< a unit vector; from a lamp, towards the part's middle
  std::optional<Vec3> position;  ///< of a lamp
  /// Of the source, a disc across `direction`: a length for a lamp, else the tangent of an angle.
  double radius = 0;

  [[nodiscard]] bool is_upright() const {
    return !position && direction[0] == 0 && direction[1] == 0;
  }
};

/// Lights without a size that cover the source evenly; just the one if it has no size.
std::vector<Light> source_samples(const Light& light, int count);

}  // namespace bumpfit
