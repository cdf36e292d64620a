// A picture and the optics around it, in the mesh's plane coordinates. The optimizer and `verify`
// share this, and nothing that renders it.
#pragma once

#include <variant>

#include "core/mesh/mesh.hpp"
#include "core/raster/raster.hpp"

namespace bumpfit {

/// Row 0 lies at the largest y.
struct PlacedPicture {
  Raster picture;  ///< as viewed
  Point middle;
  double pixel = 1;
  bool is_mirrored = false;  ///< its left edge lies at the largest x

  [[nodiscard]] Point size() const {
    return pixel * Point{static_cast<double>(picture.columns), static_cast<double>(picture.rows)};
  }
};

/// Light travels up, and leaves through the top.
struct CausticScene {
  static constexpr double kDarkShare = 0.01;  ///< of the picture's peak

  PlacedPicture target;  ///< it sums to 1
  double top = 0;        ///< the height of the undisplaced surface
  double distance = 0;   ///< from there to the screen
  double ior = 0;
};

struct ReliefScene {
  PlacedPicture target;  ///< from 0 to 1
  Vec3 light{};          ///< the unit vector to it: plane x, plane y, up
  Range brightness;      ///< what 0 and 1 stand for
  double sway = 0;       ///< in radians
};

/// Empty for a loss without a picture.
using Scene = std::variant<std::monostate, CausticScene, ReliefScene>;

inline const PlacedPicture* target_of(const Scene& scene) {
  if (const auto* caustic = std::get_if<CausticScene>(&scene)) return &caustic->target;
  const auto* relief = std::get_if<ReliefScene>(&scene);
  return relief != nullptr ? &relief->target : nullptr;
}

}  // namespace bumpfit
