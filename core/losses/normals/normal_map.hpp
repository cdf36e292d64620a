// Measured normals on a raster, from a coded picture or from an array of normals or slopes.
#pragma once

#include "core/losses/placement.hpp"

namespace bumpfit {

struct NormalMap {
  /// These hold the x, y and z of unit normals, which are NaN where a sample is missing.
  std::array<Raster, 3> components;
  Raster weights;
  Placement placement;

  struct Sample {
    Vec3 normal;
    double weight;  ///< It is 0 where there is no normal.
  };

  [[nodiscard]] Sample sample_at(std::size_t i) const;
  /// Returns the sample whose pixel holds the point, if there is one.
  [[nodiscard]] std::optional<std::size_t> nearest(Point p) const;
  [[nodiscard]] Point place_of(std::size_t i) const;
};

/// Reads the entry's target and mask. `green_is_up` says that the second channel grows towards +y.
/// Throws InputError.
NormalMap read_normal_map(const LossContext& context, const PlacementKeys& keys, bool green_is_up);

}  // namespace bumpfit
