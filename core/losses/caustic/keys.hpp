// The keys of a caustic loss. Its light and screen are in the mesh's coordinates.
#pragma once

#include "core/losses/caustic/scene.hpp"
#include "core/optics/material.hpp"

namespace bumpfit {

struct ScreenKeys {
  Vec3 center{}, normal{};
  std::optional<Vec3> up;
};

struct CausticSettings final : PictureSettings {
  std::vector<Spot> spots;
  std::optional<Point> patch;
  double distance = 0;
  std::optional<ScreenKeys> screen;
  std::shared_ptr<Source> light = usual_source();
  std::optional<double> thickness;
  std::optional<Material> material;
  double ior = kAcrylicIor;
  std::optional<double> abbe;
  bool is_mirror = false;
  bool is_seen_from_front = true;
  bool is_measured = false;
  std::optional<Disc> aperture;
  bool fits_aperture = false;

  void declare(Keys& keys, LossSpec& entry) override;
  void complete(const Input& target, Notes& notes) override;
  [[nodiscard]] std::optional<Survey> survey(const LossContext& context,
                                             std::size_t bumps) const override;
  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override;
  /// Returns the target or the patch on this many pixels. Throws InputError.
  [[nodiscard]] PlacedPicture placed(const LossContext& context, std::size_t resolution) const;
};

/// Places the picture, the part, the light and the screen. Throws InputError.
CausticScene make_scene(const LossContext& context, const CausticSettings& settings);

}  // namespace bumpfit
