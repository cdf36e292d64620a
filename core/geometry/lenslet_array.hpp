// Finds the lenslets in a scan, and fits a conic to each.
#pragma once

#include "core/geometry/cloud.hpp"
#include "core/geometry/conic.hpp"

namespace bumpfit {

/// The scan's height at p is sign * (tilt . p + the highest of the floor and the lenslets).
struct LensletArray {
  std::vector<Conic> lenslets;  ///< They include those that the scan's edge cuts.
  double sign = 1;              ///< It is -1 if they are hollows, as in a mould.
  Point tilt;
  double floor = 0;
  /// The floor shows between them, and gave the tilt. Otherwise their vertices gave it, and the
  /// floor lies where their deepest valley ends.
  bool has_flat = false;
  double margin = 0;  ///< Valleys and rims are rounded this far to either side, and are not fitted.
  double noise = 0;   ///< This is the deviation of the residual, without its outliers.
};

/// The points lie about `spacing` apart. A scan without round hilltops or hollows has no lenslets.
LensletArray find_lenslets(const Cloud& scan, double spacing);

}  // namespace bumpfit
