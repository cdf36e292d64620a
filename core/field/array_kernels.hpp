// The kernels that carry a caller's arrays into the field's layer and out of it.
#pragma once

#include "core/field/array_access.hpp"
#include "core/field/frame.hpp"

namespace bumpfit {

struct ReadBumpsKernel {
  MatrixView centers, amplitudes, radii, angles;
  MatrixView conics;  ///< It is empty if all are 0.
  Point origin;
  Scales scales;
  bool elliptical, is_cap;
  View<Bump> bumps;

  BUMPFIT_INLINE ArrayFault operator()(std::size_t i) const {
    const Bump b{origin + Point{centers.at(i, 0), centers.at(i, 1)},
                 amplitudes.at(i),
                 radii.at(i, 0),
                 radii.at(i, elliptical ? 1 : 0),
                 angles.at(i),
                 0,
                 elliptical,
                 {},
                 conics.is_empty() ? 0 : conics.at(i)};
    bumps.set(i, b);
    const auto row = static_cast<Index>(i);
    if (!fits_a_float(b.center.x) || !fits_a_float(b.center.y)) return {ArrayFault::kCenter, row};
    if (!fits_a_float(b.amplitude)) return {ArrayFault::kAmplitude, row};
    if (!(min_of(b.radius_u, b.radius_v) >= FLT_MIN) || !fits_a_float(b.radius_u + b.radius_v))
      return {ArrayFault::kRadius, row};
    if (!fits_a_float(b.angle)) return {ArrayFault::kAngle, row};
    if (!fits_a_float(b.conic)) return {ArrayFault::kConicValue, row};
    if (is_cap && absolute(b.amplitude) > steepest_cap(b.conic) * b.radius_u)
      return {b.conic == 0 ? ArrayFault::kCap : ArrayFault::kSteepConic, row};
    // The engines multiply several such ratios in floats.
    constexpr double kMostRatio = 1e9;
    const double farthest =
        length(b.center - scales.origin) + scales.length + max_of(b.radius_u, b.radius_v);
    if (farthest > kMostRatio * min_of(min_of(b.radius_u, b.radius_v), scales.length))
      return {ArrayFault::kFar, row};
    return {};
  }
};

struct WriteHeightsKernel {
  View<const Index> places;  ///< It gives the engine's place for each of the caller's points.
  View<const float> displacement;
  View<float> heights;

  BUMPFIT_INLINE void operator()(std::size_t i) const { heights.set(i, displacement[places[i]]); }
};

struct ReadGradientKernel {
  View<const Index> order;  ///< It is empty if the order stays.
  MatrixView given;
  double factor;
  View<float> displacement_gradient;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const double value = factor * given.at(order.size() > 0 ? order[i] : i);
    displacement_gradient.set(i, fits_a_float(value) ? static_cast<float>(value) : HUGE_VALF);
  }
};

/// Returns the sum of the sizes of a run of values. Runs let the host use its SIMD lanes.
struct SizeKernel {
  static constexpr std::size_t kRun = 16;
  View<const float> values;

  BUMPFIT_INLINE double operator()(std::size_t run) const {
    std::array<float, kRun> own{};
    if ((run + 1) * kRun <= values.size()) {
      own = values.load<kRun>(run * kRun);
    } else {
      for (std::size_t k = 0; k < kRun; ++k)
        own[k] = run * kRun + k < values.size() ? values[run * kRun + k] : 0;
    }
    // Each value is divided first, so that finite ones have a finite sum.
    std::array<float, 4> sums{};
    for (std::size_t k = 0; k < kRun; ++k) sums[k % 4] += absolute(own[k]) * (1.0F / kRun);
    return double{kRun} * ((sums[0] + sums[1]) + (sums[2] + sums[3]));
  }
};

struct FindBadGradientKernel {
  MatrixView given;

  BUMPFIT_INLINE ArrayFault operator()(std::size_t i) const {
    if (fits_a_float(given.at(i))) return {};
    return {ArrayFault::kValue, static_cast<Index>(i)};
  }
};

/// The gradient of the parameters that may serve all bumps.
struct ShapeGradient {
  double amplitude = 0;
  double radius_u = 0;
  double radius_v = 0;
  double angle = 0;
  double conic = 0;

  BUMPFIT_INLINE ShapeGradient& operator+=(const ShapeGradient& other) {
    *this = {amplitude + other.amplitude, radius_u + other.radius_u, radius_v + other.radius_v,
             angle + other.angle, conic + other.conic};
    return *this;
  }
};

struct GradientViews {
  View<float> centers, amplitudes, radii, angles, conics;
  std::size_t radius_columns;

  /// Writes row i of those arrays that have this many rows.
  BUMPFIT_INLINE void write(std::size_t i, std::size_t rows, const ShapeGradient& g) const {
    if (amplitudes.size() == rows) amplitudes.set(i, static_cast<float>(g.amplitude));
    if (angles.size() == rows) angles.set(i, static_cast<float>(g.angle));
    if (conics.size() == rows) conics.set(i, static_cast<float>(g.conic));
    if (radii.size() != rows * radius_columns) return;
    radii.set(i * radius_columns, static_cast<float>(g.radius_u));
    if (radius_columns == 2) radii.set(2 * i + 1, static_cast<float>(g.radius_v));
  }
};

struct WriteGradientKernel {
  View<const BumpGradient> gradient;
  double factor;
  GradientViews out;

  BUMPFIT_INLINE ShapeGradient operator()(std::size_t i) const {
    const BumpGradient g = gradient[i];
    out.centers.set(2 * i, static_cast<float>(factor * g.center.x));
    out.centers.set(2 * i + 1, static_cast<float>(factor * g.center.y));
    const ShapeGradient own{factor * g.amplitude, factor * g.radius_u, factor * g.radius_v,
                            factor * g.angle, factor * g.conic};
    out.write(i, gradient.size(), own);
    return own;
  }
};

struct WriteSharedGradientKernel {
  View<const ShapeGradient> total;
  GradientViews out;

  BUMPFIT_INLINE void operator()(std::size_t) const { out.write(0, 1, total[0]); }
};

}  // namespace bumpfit
