// What growth is asked for, and what it has to know of the mesh.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/field/bump.hpp"

namespace bumpfit {

struct GrowthRules {
  std::size_t count = 0;  ///< It counts all bumps, the user's among them.
  std::optional<double> until_rmse, plateau;
  std::uint64_t seed = 0;
  /// These of the user's bumps may give way to grown ones, which then take their rows.
  std::vector<Index> movable;

  bool elliptical = false;
  bool fits_heights = false;  ///< A loss asks for heights, so the gradient is a residual.
  /// A bump may show as a feature much smaller than itself, as a lenslet does at its focus, and a
  /// tall one may have no effect.
  bool is_far_from_quadratic = false;
  KindSet fixed = 0;
  std::optional<double> amplitude;  ///< If it is given, every new bump starts with it.
  std::optional<Point> radii;       ///< The same holds for these.
  double conic = 0;

  std::vector<double> shares;  ///< These are the points' weights in the objective, and sum to 1.
  double area = 0;
  double spacing = 0;

  /// A spherical cap of this radius has its focus on the screen.
  std::optional<double> focusing_sphere;
};

}  // namespace bumpfit
