// The keys of a caustic loss. Its light and screen are in the mesh's coordinates.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

struct LightKeys {
  std::optional<Vec3> direction, position;
  double angle = 0;
  double diameter = 0;
};

struct ScreenKeys {
  Vec3 center{}, normal{};
  std::optional<Vec3> up;
};

struct CausticSettings final : LossSettings {
  PictureKeys picture;  ///< its size serves a screen too
  std::vector<Spot> spots;
  double distance = 0;
  std::optional<ScreenKeys> screen;
  LightKeys light;
  std::optional<double> thickness;
  double ior = kAcrylicIor;
  bool is_mirror = false;
  bool is_seen_from_front = true;
  bool is_measured = false;

  void declare(Keys& keys, LossSpec& entry) override;
  [[nodiscard]] PictureOptions picture_options() const override { return picture.options(); }
  [[nodiscard]] std::shared_ptr<const LossSettings> completed_by(const Input& target,
                                                                 Notes& notes) const override;
  [[nodiscard]] double picture_bytes(const Input& target) const override;
  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override;
};

/// Places the picture, the part, the light and the screen. Throws InputError.
CausticScene make_scene(const LossContext& context, const CausticSettings& settings);

/// All entries describe one part, so any of them may state its thickness.
std::optional<double> stated_thickness(const LossContext& context);

}  // namespace bumpfit
