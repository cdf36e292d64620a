// A picture and the optics around it, in the mesh's plane coordinates. The operator and the check
// share this, but no code that renders it.
#pragma once

#include "core/losses/placed_picture.hpp"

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

/// Unit vectors. `right` and `up` are the picture's, as it is viewed.
struct Screen {
  Vec3 center{};
  Vec3 right{-1, 0, 0};
  Vec3 up{0, 1, 0};
  Vec3 normal{0, 0, -1};  ///< to the lit side
};

struct Spot {
  Point place;  ///< right and up from the picture's middle
  double weight = 1;
};

/// A photograph of the part's light. Its pixels are those of the scene's target.
struct Photograph {
  Raster light;                  ///< It is linear, and white is 1.
  std::vector<double> weights;   ///< They are 0 where the model cannot or should not follow.
  std::vector<bool> is_clipped;  ///< Such a pixel got at least its value.
};

/// Light enters a lens by its flat underside and leaves by the top, or meets a mirror from above.
struct CausticScene {
  /// A wall has no pixels, and this many along a picture stand for that.
  static constexpr std::size_t kWallBins = 1024;
  static constexpr double kDarkShare = 0.01;  ///< of the picture's peak

  PlacedPicture target;  ///< it sums to 1, and its middle is (0, 0)
  PlacedPicture wall;    ///< This is the same on kWallBins pixels. It is empty for spots.
  std::optional<Photograph> photograph;
  std::vector<Spot> spots;  ///< if the picture was made from them; their weights sum to 1
  Light light;
  Screen screen;
  Vec3 middle{};  ///< of the undisplaced top
  Vec3 anchor{};  ///< the point of the part from which the screen's distance counts
  bool is_mirror = false;
  double ior = 0;
  std::optional<double> underside;  ///< its height; known unless the light is upright
  /// Under a chamfer this is the flat part of the underside. Light that meets the rest goes astray.
  std::shared_ptr<const Footprint> window;
  double chamfer_share = 0;  ///< This much of the mesh's underside is not flat.

  [[nodiscard]] double distance() const { return length(screen.center - anchor); }
  /// Whether light enters the lens anywhere but straight under the point where it leaves.
  [[nodiscard]] bool refracts_on_entry() const { return !is_mirror && !light.is_upright(); }
};

}  // namespace bumpfit
