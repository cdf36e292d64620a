// The surface that a cutter or a printer leaves, and what a polish makes of it.
#pragma once

#include "core/geometry/surface.hpp"

namespace bumpfit {

/// A length of 0 leaves its step out. A part is either cut or printed.
struct Fabrication {
  double cutter = 0;    ///< This is the radius of a ball, which runs along x.
  double stepover = 0;  ///< Its passes lie this far apart.
  double layer = 0;     ///< A printer's layers are this high.
  double polish = 0;    ///< This is the full width at half height of a Gaussian blur.

  [[nodiscard]] bool does_anything() const { return cutter > 0 || layer > 0 || polish > 0; }
};

/// The top must have triangles.
Surface as_made(const Surface& top, const Fabrication& fabrication);

/// The surface above suits light, as its treads are level and have the mean height of their cells.
/// This one has the true height at the top's own points. Layers count from `underside`.
Surface heights_as_made(Surface top, double underside, const Fabrication& fabrication);

}  // namespace bumpfit
