// Gauges of a smooth surface's curvature. There is one for each triangle, so they store no weights,
// and work them out from their vertices' places.
#pragma once

#include "core/losses/gauge_limit.hpp"

namespace bumpfit {

/// A moving point at displacement 0. Integers are as small as floats, and their differences are
/// exact and far finer.
struct RestingPoint {
  std::int32_t x, y, height;
};

template <class Real>
struct HollowSurface {
  View<const RestingPoint> points;
  View<const Real> displacement;
  Real height_unit;  ///< A point's height counts these displacements.
  Real scale;        ///< It turns a second derivative into a share of the limit.
};

/// The second derivatives at a triangle, from the kinks across its sides, as in bending.hpp. T is a
/// number or a vector of them.
template <class T>
struct Hessian {
  struct Offset {
    T x, y, z;
  };

  T xx{}, xy{}, yy{};
  T per_area;                   ///< This is 1 over twice the triangle's area.
  std::array<T, 3> per_beyond;  ///< These are the same for its three neighbours.

  /// `p` has a HollowGauge's vertices, as seen from the first.
  BUMPFIT_INLINE Hessian(const std::array<Offset, 6>& p, T scale)
      : per_area(T(1) / (p[1].x * p[2].y - p[1].y * p[2].x)), per_beyond() {
    const T slope_x = (p[1].z * p[2].y - p[2].z * p[1].y) * per_area;
    const T slope_y = (p[2].z * p[1].x - p[1].z * p[2].x) * per_area;
    const T factor = scale * per_area;
    BUMPFIT_UNROLL
    for (int k = 0; k < 3; ++k) {
      const T x = p[(k + 1) % 3].x - p[k].x;
      const T y = p[(k + 1) % 3].y - p[k].y;
      const Offset& far = p[3 + k];
      per_beyond[k] = T(1) / ((far.x - p[k].x) * y - (far.y - p[k].y) * x);
      const T kink = (far.z - slope_x * far.x - slope_y * far.y) * factor * per_beyond[k];
      xx = mul_add(kink * y, y, xx);
      xy = mul_add(kink * y, -x, xy);
      yy = mul_add(kink * x, x, yy);
    }
  }
};

/// It reads the larger eigenvalue of the second derivatives, which on a slope overstates the
/// curvature, and near a crease is meaningless.
struct HollowGauge {
  static constexpr std::size_t kCorners = 6;
  static constexpr std::size_t kSides = 1;

  /// A triangle runs counter-clockwise, and its far_corners() follow it.
  std::array<Index, kCorners> vertex;

  [[nodiscard]] BUMPFIT_INLINE const auto& vertices() const { return vertex; }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Reading<T, kCorners> read(const HollowSurface<T>& surface) const {
    const RestingPoint first = surface.points[vertex[0]];
    const T level = surface.displacement[vertex[0]];
    std::array<typename Hessian<T>::Offset, kCorners> p{};
    BUMPFIT_UNROLL
    for (std::size_t k = 1; k < kCorners; ++k) {
      const RestingPoint own = surface.points[vertex[k]];
      p[k] = {static_cast<T>(own.x - first.x), static_cast<T>(own.y - first.y),
              (surface.displacement[vertex[k]] - level) +
                  surface.height_unit * static_cast<T>(own.height - first.height)};
    }
    const Hessian<T> h(p, surface.scale);
    const T half_gap = (h.xx - h.yy) / 2;
    const T spread = square_root(half_gap * half_gap + h.xy * h.xy + T(1e-12));
    Reading<T, kCorners> reading{(h.xx + h.yy) / 2 + spread, {}};

    const T lean = half_gap / spread;
    const T by_xy = h.xy / spread;
    T by_slope_x = 0;
    T by_slope_y = 0;
    BUMPFIT_UNROLL
    for (int k = 0; k < 3; ++k) {
      const T x = p[(k + 1) % 3].x - p[k].x;
      const T y = p[(k + 1) % 3].y - p[k].y;
      const T by_kink = (1 + lean) / 2 * y * y - by_xy * x * y + (1 - lean) / 2 * x * x;
      const T by_far = by_kink * h.per_beyond[k] * (surface.scale * h.per_area);
      reading.gradient[3 + k] = by_far;
      by_slope_x -= by_far * p[3 + k].x;
      by_slope_y -= by_far * p[3 + k].y;
    }
    reading.gradient[1] = (by_slope_x * p[2].y - by_slope_y * p[2].x) * h.per_area;
    reading.gradient[2] = (by_slope_y * p[1].x - by_slope_x * p[1].y) * h.per_area;
    BUMPFIT_UNROLL
    for (std::size_t k = 1; k < kCorners; ++k) reading.gradient[0] -= reading.gradient[k];
    return reading;
  }
};

/// A gauge for each triangle around which the surface moves.
struct Hollows {
  std::vector<RestingPoint> points;  ///< A spare one at the end lets a vector load the last.
  double height_unit = 0;
  double scale = 0;
  /// The first counts[k] gauges have one in each square of side cell * 2^k that has any.
  std::vector<HollowGauge> gauges;
  std::vector<std::size_t> counts;
  double cell = 0;

  Hollows() = default;
  Hollows(const MovingSurface& surface, double radius);

  /// Returns how many of the first gauges follow a surface with no feature narrower than this.
  [[nodiscard]] std::size_t count_for(double feature_size) const;
};

/// Returns, in their order, the gauges that do not read less than `least`, and a few others. It
/// runs in the host's SIMD lanes.
std::vector<HollowGauge> gauges_that_reach(double least, View<const HollowGauge> gauges,
                                           const HollowSurface<float>& surface);

}  // namespace bumpfit
