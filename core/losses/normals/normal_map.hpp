// Measured normals on a raster, from a coded picture or from an array of normals or slopes.
#pragma once

#include "core/losses/normals/axes.hpp"
#include "core/losses/normals/coding.hpp"
#include "core/losses/placement.hpp"

namespace bumpfit {

struct NormalMap {
  std::vector<Vec3> normals;  ///< They have length 1, or are NaN where a sample is missing.
  Raster weights;  ///< It has the map's shape and placement, and is 0 where a normal is NaN.

  /// Returns the sample whose pixel holds the point, if there is one.
  [[nodiscard]] std::optional<std::size_t> nearest(Point p) const;
};

struct NormalsSettings final : LossSettings {
  PlacementKeys placement;
  std::optional<NormalEncoding> encoding;
  std::optional<ChannelAxes> axes;
  bool green_is_up = true;
  bool drops_ground = true;
  std::vector<PictureTag> ignored;

  void declare(Keys& keys, LossSpec& entry) override;
  [[nodiscard]] std::optional<PictureOptions> picture_options() const override {
    return PictureOptions{ignored, false, false};
  }
  /// Settles an encoding other than the usual one.
  void complete(const Input& target, Notes& notes) override;
  [[nodiscard]] std::optional<ImpliedMesh> implied_mesh(const Input& target) const override;
  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override;
};

/// Reads the entry's target and mask. Throws InputError.
NormalMap read_normal_map(const LossContext& context, const NormalsSettings& keys);

}  // namespace bumpfit
