// The SIMD work on one tile, behind run-time dispatch.
#pragma once

#include <span>
#include <string>

#include "core/field/height_target.hpp"
#include "core/field/tile_math.hpp"
#include "core/field/tile_tree.hpp"

namespace bumpfit {

struct TileBump {
  LocalBump<float> local;
  bool elliptical;
  Moments<double>* sums;  ///< Its moments are added here.
};

/// Every array has kTileSize elements.
struct TileWork {
  TilePass pass;
  Reduce reduce;
  View<const Cubic<float>> table;
  std::span<const TileBump> bumps;
  const float* x;
  const float* y;
  PlaneFrame plane;  ///< It is in the tile's own coordinates.
  /// kBackward reads the displacements' gradient. Under `sum` the others add the bumps to what is
  /// here; kForward then leaves the displacements, and kFit their gradient.
  float* values;

  // Only kFit reads the rest.
  const float* target = nullptr;
  const float* mask = nullptr;
  HeightPenalty penalty{};
  double weight = 0;
};

using TileKernel = VertexSums<float> (*)(const TileWork&);

/// Returns the kernel for the best instruction set that this CPU has.
TileKernel tile_kernel(ProfileId profile);

/// Returns that instruction set's name.
std::string simd_target_name();

}  // namespace bumpfit
