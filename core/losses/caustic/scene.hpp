// A picture and the optics around it, in the mesh's plane coordinates. The operator and the check
// share this, but no code that renders it.
#pragma once

#include "core/losses/placed_picture.hpp"
#include "core/optics/bench.hpp"

namespace bumpfit {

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

struct CausticScene : OpticalBench {
  /// A wall has no pixels, and this many along a picture stand for that.
  static constexpr std::size_t kWallBins = 1024;
  static constexpr double kDarkShare = 0.01;  ///< of the picture's peak

  PlacedPicture target;  ///< it sums to 1, and its middle is (0, 0)
  PlacedPicture wall;    ///< This is the same on kWallBins pixels. It is empty for spots.
  std::optional<Photograph> photograph;
  std::vector<Spot> spots;  ///< if the picture was made from them; their weights sum to 1

  /// Sets the target, and the film to its pixels.
  void set_target(PlacedPicture picture) {
    target = std::move(picture);
    film = {static_cast<int>(target.picture.columns), static_cast<int>(target.picture.rows),
            target.pixel, std::ranges::max(target.picture.values)};
  }
};

}  // namespace bumpfit
