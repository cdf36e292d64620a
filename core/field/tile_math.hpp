// What the tiled engines do at a vertex, on SIMD lanes and on a GPU alike.
#pragma once

#include "core/field/pair.hpp"

namespace bumpfit {

/// What a pass over the tiles computes.
enum class TilePass {
  kForward,   ///< It computes the displacements.
  kBackward,  ///< It computes the moments from the displacements' gradient.
  kFit,       ///< It computes the fused height loss and its moments.
};

/// Returns the plane, for points given from `origin`.
BUMPFIT_INLINE PlaneFrame localize(const PlaneFrame& plane, Point origin) {
  return {plane.level + dot(plane.slope, origin), plane.slope};
}

/// `reduced` is negated under min, and `sign` undoes that.
template <class T>
BUMPFIT_INLINE T displacement_at(const PlaneFrame& plane, T x, T y, T sign, T reduced) {
  const T level = mul_add(T(plane.slope.y), y, T(plane.level));
  return mul_add(sign, reduced, mul_add(T(plane.slope.x), x, level));
}

/// Sums over a tile's vertices, in the tile's own coordinates.
template <class T>
struct VertexSums {
  T penalty{}, level{}, slope_x{}, slope_y{};

  BUMPFIT_INLINE void add_gradient(T gradient, T x, T y) {
    level = level + gradient;
    slope_x = mul_add(gradient, x, slope_x);
    slope_y = mul_add(gradient, y, slope_y);
  }
  BUMPFIT_INLINE VertexSums& operator+=(const VertexSums& other) {
    return *this = {penalty + other.penalty, level + other.level, slope_x + other.slope_x,
                    slope_y + other.slope_y};
  }
};

/// What the tiles sum to, besides the bumps' moments.
struct TileTotals {
  double loss = 0;
  PlaneMoments plane;

  BUMPFIT_INLINE TileTotals& operator+=(const TileTotals& other) {
    loss += other.loss;
    plane += other.plane;
    return *this;
  }
};

/// `share` is the weight of one vertex's penalty in the loss.
BUMPFIT_INLINE TileTotals totals_of(const VertexSums<float>& sums, Point origin, double share) {
  return {sums.penalty * share,
          {sums.level, Point{sums.slope_x, sums.slope_y} + sums.level * origin}};
}

}  // namespace bumpfit
