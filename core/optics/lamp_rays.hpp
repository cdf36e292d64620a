// Fixed rays from a lamp into a lens, and the lattice on which they meet its top.
#pragma once

#include "core/optics/bench.hpp"
#include "core/optics/lamp_kernels.hpp"

namespace bumpfit {

struct LampRays {
  /// The light of the whole lamp falls on one film, and that of its middle alone on another.
  enum Film { kWhole, kMiddle, kFilms };

  LampSetting setting;  ///< The caller adds the costs, which start at 0.
  std::vector<TopNode> nodes;
  Groups corners;
  std::vector<LampRay> rays;  ///< There are none if no light enters.
  RayScales scales;
  /// Three quarters of the light that enters are less slanted than this inside the lens.
  double usual_slant = 0;
};

/// Each film has `columns` by `rows` pixels over the bench's picture, and a margin. `spacing` is
/// that of the mesh's vertices. The source must have a position.
LampRays make_lamp_rays(const OpticalBench& bench, const MovingSurface& surface, int columns,
                        int rows, double spacing);

}  // namespace bumpfit
