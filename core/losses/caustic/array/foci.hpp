// Finds the spots that an array of lenslets throws, whether they are sharp or wide and ragged.
#pragma once

#include <span>

#include "core/geometry/raster.hpp"
#include "core/geometry/surface.hpp"

namespace bumpfit {

/// Lengths are in pixels, and a point is a column and a row.
struct Foci {
  std::vector<Point> places;  ///< The clearest come first.
  double pitch = 0;
  Disc pupil{};  ///< It lies around the spots that stand out, as a pupil would.
  /// The spots stand on a dark ground. Separate lenslets stand on the light of the plate between
  /// them, from which each takes a dark ring.
  bool is_gapless = false;
};

/// The photographs show one array on the same pixels. With a `count`, it returns that many spots
/// if it can, and otherwise those that stand out.
Foci find_foci(std::span<const Raster> photographs, std::optional<std::size_t> count = {});

/// Returns a Gaussian mean of the values, which near the edges counts only what lies inside.
Raster local_mean(const Raster& values, double sigma);

/// Returns the value of a photograph where no light falls: the camera's bias and the ambient light.
double dark_level(const Raster& photograph, double pitch);

}  // namespace bumpfit
