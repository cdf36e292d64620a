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
  /// Such an array is fitted before the first step, so no run is too short to be judged.
  bool is_gapless = false;
};

/// `target` is the entry's picture as linear light. Throws InputError if it shows nothing to fit.
Photograph photograph_of(const LossContext& context, const PlacedPicture& target);
/// Returns whether a picture has a camera's noise all over, on a level that is nowhere black.
bool looks_measured(const Pixels& pixels);

struct CausticScene : OpticalBench {
  /// A wall has no pixels, and this many along a picture stand for that.
  static constexpr std::size_t kWallBins = 1024;
  static constexpr double kDarkShare = 0.01;  ///< of the picture's peak
  static constexpr double kPatchInner = 0.8;

  PlacedPicture target;  ///< it sums to 1, and its middle is (0, 0)
  PlacedPicture wall;    ///< This is the same on kWallBins pixels. It is empty for spots.
  std::optional<Photograph> photograph;
  std::vector<Spot> spots;  ///< if the picture was made from them; their weights sum to 1
  bool has_stated_underside = false;
  /// A picture that is all white asks for evenness within kPatchInner of its width and its height,
  /// and for all the light inside its edge.
  bool is_patch = false;
  std::optional<double> metres;  ///< This is the unit of length, if it is known.

  /// The export's underside then lies where the light was traced through it.
  [[nodiscard]] bool has_fixed_underside() const {
    return refracts_on_entry() || has_stated_underside;
  }
};

}  // namespace bumpfit
