// The SIMD work on the levels of a lattice, behind run-time dispatch.
#pragma once

#include <span>

#include "core/field/height_target.hpp"
#include "core/field/tile_math.hpp"
#include "kernels/cpu/level.hpp"

namespace bumpfit {

/// Windows start on multiples of kColumnMultiple and of kMostWindowRows. `clears` empties one
/// first. The bumps are Gaussians if the table is empty.
struct StripKernels {
  using Table = View<const Cubic<float>>;

  /// Adds the chosen bumps to the window.
  void (*splat)(const Level& level, const Window& window, std::span<const Stamp> bumps,
                std::span<const Index> chosen, Table table, bool clears);
  /// Overwrites the chosen bumps' moments.
  void (*pull_back)(std::span<const Level> levels, std::span<const Stamp> bumps,
                    std::span<const Index> chosen, Table table, Moments<double>* moments);
};

/// What is done where the finest level meets the mesh. The arrays hold the window row by row.
struct DisplacementWork {
  TilePass pass;
  Window window;
  PlaneFrame plane;  ///< It is given from the window's middle.

  // Only kFit reads the rest.
  const float* target = nullptr;
  const float* mask = nullptr;  ///< It is null if all are 1.
  HeightPenalty penalty{};
  double weight = 0;
};

struct LevelKernels {
  /// Adds the coarse level, interpolated, to a window of the fine one.
  void (*refine)(const Level& coarse, const Level& fine, const Window& window, bool clears);
  /// This is its adjoint, which overwrites some pairs of rows of the coarse level.
  void (*coarsen)(const Level& fine, const Level& coarse, int first_pair, int end_pair);
  /// kForward adds the plane, and kFit then turns the displacements into their gradient. The sums
  /// are from the window's middle.
  VertexSums<float> (*finish)(const Level& finest, const DisplacementWork& work);
};

/// These return the kernels for the best instruction set that this CPU has.
StripKernels strip_kernels();
LevelKernels level_kernels();

}  // namespace bumpfit
