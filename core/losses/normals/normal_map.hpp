// Measured normals on a raster, from a coded picture or from an array of normals or slopes.
#pragma once

#include "core/losses/normals/axes.hpp"
#include "core/losses/normals/coding.hpp"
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

/// How a map's values stand for normals.
struct NormalKeys {
  std::optional<NormalEncoding> encoding;
  std::optional<ChannelAxes> axes;
  bool green_is_up = true;
  bool drops_ground = true;
  std::vector<PictureTag> ignored;

  void declare(Keys& keys);
  /// Settles an encoding other than the usual one.
  void complete(const Input& target, Notes& notes);
  [[nodiscard]] PictureOptions options() const { return {ignored, false, false}; }
  [[nodiscard]] ChannelAxes channel_axes() const;
};

/// Reads the entry's target and mask. Throws InputError.
NormalMap read_normal_map(const LossContext& context, const PlacementKeys& placement,
                          const NormalKeys& keys);

}  // namespace bumpfit
