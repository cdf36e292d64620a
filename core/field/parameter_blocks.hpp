// The bumps and the plane as blocks of parameters: the units in which Adam moves them, and the
// coordinates and the metric that L-BFGS uses. See core/optimize/parameter_block.hpp.
#pragma once

#include <cmath>

#include "core/base/view.hpp"
#include "core/field/frame.hpp"
#include "core/field/stiffness.hpp"
#include "core/optimize/parameter_block.hpp"

namespace bumpfit {

/// The inverse of the Gauss-Newton block that a lone bump has, which is diagonal once the amplitude
/// follows the radii. It is zero for the coordinates that may not move.
struct BumpMetric {
  Coordinates<6> diagonal;
  double center_xy = 0;
  double follow_u = 0;  ///< The amplitude changes by this much per unit of log radius.
  double follow_v = 0;

  [[nodiscard]] BUMPFIT_INLINE Coordinates<6> times(const Coordinates<6>& vector) const {
    const std::array<double, 6>& d = diagonal.at;
    const std::array<double, 6>& g = vector.at;
    const double u = d[3] * (g[3] + follow_u * g[2]);
    const double v = d[4] * (g[4] + follow_v * g[2]);
    return {{d[0] * g[0] + center_xy * g[1], d[1] * g[1] + center_xy * g[0],
             d[2] * g[2] + follow_u * u + follow_v * v, u, v, d[5] * g[5]}};
  }

  BUMPFIT_INLINE void keep_to(const Coordinates<6>& free) {
    for (int k = 0; k < 6; ++k) diagonal.at[k] = free.at[k] == 0 ? 0 : diagonal.at[k];
    if (free.at[0] == 0 || free.at[1] == 0) center_xy = 0;
    if (free.at[2] == 0) follow_u = follow_v = 0;
  }
};

/// A center moves in units of its own radii, a radius by factors, an amplitude in units of the
/// residual, and an angle so that the outline moves about as far as under a change of radius.
/// Where it may, the amplitude follows the radii, which makes the two nearly independent.
template <class Direction>
BUMPFIT_INLINE Bump stepped(Bump bump, const BumpGradient& gradient, StepSize size,
                            const StepRules& rules, const Direction& direction) {
  // The residual of the whole surface understates what a lone, tall bump still has to move.
  constexpr double kOwnAmplitudeShare = 0.5;
  const Bump old = bump;
  const Stiffness::Response response = rules.response(old);
  if (old.moves(kCenter)) {
    const Point along = direction_of(old);
    const Point u = old.radius_u * along;
    const Point v = old.radius_v * turned_left(along);
    bump.center = old.center + size.rate * (direction(0, dot(gradient.center, u)) * u +
                                            direction(1, dot(gradient.center, v)) * v);
  }
  if (old.moves(kAmplitude)) {
    const double height = rules.bump.scales.height;
    const double unit = max_of(height * size.residual / square_root(response.value),
                               kOwnAmplitudeShare * absolute(old.amplitude));
    bump.amplitude += size.rate * unit * direction(2, gradient.amplitude * height);
  }
  if (old.moves(kRadius)) {
    const Range amplitudes = amplitude_range(old, rules.bump.bounds);
    const bool follows = rules.adds_up && old.moves(kAmplitude) && amplitudes.low < old.amplitude &&
                         old.amplitude < amplitudes.high;
    const double by_log_amplitude = follows ? gradient.amplitude * old.amplitude : 0;
    const Range radii = radius_range(old, rules.bump.bounds);
    const auto resized = [&](int coordinate, double radius, double derivative, double fade) {
      const double move =
          size.rate * direction(coordinate, derivative * radius - fade * by_log_amplitude);
      const double next = radii.clamp(radius * std::exp(move));
      if (follows && next != radii.low && next != radii.high)
        bump.amplitude *= std::exp(-fade * move);
      return next;
    };
    bump.radius_u = resized(3, old.radius_u, gradient.radius_u,
                            response.fade_u + (old.elliptical ? 0 : response.fade_v));
    bump.radius_v = old.elliptical ? resized(4, old.radius_v, gradient.radius_v, response.fade_v)
                                   : bump.radius_u;
  }
  if (old.moves(kAngle)) {
    const double ratio = old.radius_u / old.radius_v;
    const double unit = 2 / max_of(absolute(ratio - 1 / ratio), 1.0) / kRadiansPerDegree;
    bump.angle += size.rate * unit * direction(5, gradient.angle * unit);
  }
  if (rules.bump.moves_conic(old)) {
    // A shallow cap hardly feels its conic, which would otherwise move by hundreds.
    constexpr double kLargestUnit = 4;
    const double steepness = old.amplitude / old.radius_u;
    const double unit = 1 / (steepness * steepness + 1 / kLargestUnit);
    bump.conic += size.rate * unit * direction(5, gradient.conic * unit);
  }
  return constrained(bump, rules.bump);
}

/// The coordinates are x, y, the amplitude, the logarithms of the radii, and the angle in radians.
/// A cap is round, so its conic takes the angle's place.
struct BumpBlock {
  using Row = Bump;
  using Metric = BumpMetric;
  static constexpr int kSize = 6;
  using Vector = Coordinates<kSize>;

  View<Bump> rows;
  View<const BumpGradient> gradients;
  StepRules rules;

  static BUMPFIT_INLINE bool is_computable(const Bump& bump) {
    return bumpfit::is_computable(bump);
  }

  template <class Direction>
  [[nodiscard]] BUMPFIT_INLINE Bump step(std::size_t i, StepSize size,
                                         const Direction& direction) const {
    const Bump bump = rows[i];
    return stepped(bump, along_sphere(bump, gradients[i]), size, rules, direction);
  }

  [[nodiscard]] BUMPFIT_INLINE Linearization<Vector, Metric> linearize(std::size_t i,
                                                                       double least_energy) const {
    const Bump bump = rows[i];
    const Vector gradient = free_gradient(bump, along_sphere(bump, gradients[i]));
    return {gradient, metric_of(bump, gradient, least_energy)};
  }

  static BUMPFIT_INLINE Vector difference(const Bump& to, const Bump& from) {
    return {{to.center.x - from.center.x, to.center.y - from.center.y,
             to.amplitude - from.amplitude, std::log(to.radius_u / from.radius_u),
             to.elliptical ? std::log(to.radius_v / from.radius_v) : 0,
             (to.angle - from.angle) * kRadiansPerDegree + (to.conic - from.conic)}};
  }

  /// No step moves a bump by more than its own size.
  [[nodiscard]] BUMPFIT_INLINE Bump retract(Bump bump, const Vector& step) const {
    const Point shift{step.at[0], step.at[1]};
    const double share =
        1 / max_of(max_of(length(shift) / max_of(bump.radius_u, bump.radius_v), 1.0),
                   max_of(absolute(step.at[3]), absolute(step.at[4])));
    bump.center = bump.center + share * shift;
    bump.amplitude += share * step.at[2];
    bump.radius_u *= std::exp(share * step.at[3]);
    bump.radius_v = bump.elliptical ? bump.radius_v * std::exp(share * step.at[4]) : bump.radius_u;
    if (rules.bump.has_conics) {
      bump.conic += share * step.at[5];
    } else {
      bump.angle += share * step.at[5] / kRadiansPerDegree;
    }
    return constrained(bump, rules.bump);
  }

  /// It is zero where a parameter is fixed, or is pressed against a bound.
  [[nodiscard]] BUMPFIT_INLINE Vector free_gradient(const Bump& bump, const BumpGradient& g) const {
    const Bounds& bounds = rules.bump.bounds;
    const auto free = [&](Kind kind, double value, Range range, double derivative) {
      const bool is_pressed = derivative > 0 ? value <= range.low : value >= range.high;
      return bump.moves(kind) && !is_pressed ? derivative : 0;
    };
    const Range radii = radius_range(bump, bounds);
    return {{free(kCenter, bump.center.x, bounds.x, g.center.x),
             free(kCenter, bump.center.y, bounds.y, g.center.y),
             free(kAmplitude, bump.amplitude, amplitude_range(bump, bounds), g.amplitude),
             free(kRadius, bump.radius_u, radii, g.radius_u * bump.radius_u),
             free(kRadius, bump.radius_v, radii, g.radius_v * bump.radius_v),
             rules.bump.has_conics ? free(kConic, bump.conic, conic_range(bump, bounds), g.conic)
                                   : free(kAngle, bump.angle, {}, g.angle / kRadiansPerDegree)}};
  }

  /// `least_energy` is a share of the objective; it keeps a flat bump from taking huge steps.
  [[nodiscard]] BUMPFIT_INLINE Metric metric_of(const Bump& bump, const Vector& free,
                                                double least_energy) const {
    // A bump far beyond the rim counts as this much inside, which bounds its steps.
    constexpr double kLeastInside = 0.02;
    // Turning a round bump changes nothing, so its angle's steps need a bound too.
    constexpr double kRoundness = 0.03;
    const Point along = direction_of(bump);
    const Point u = rules.sigma_per_radius * bump.radius_u * along;
    const Point v = rules.sigma_per_radius * bump.radius_v * turned_left(along);
    const Point variance{u.x * u.x + v.x * v.x, u.y * u.y + v.y * v.y};
    const Point center = bump.center - rules.bump.scales.origin;
    const auto inside = [](double low, double high, double spread) {
      return (std::erf(high / square_root(spread)) - std::erf(low / square_root(spread))) / 2;
    };
    const Point low = rules.extent.low - center;
    const Point high = rules.extent.high - center;
    // A bump that lies partly beyond the rim is softer; only the root of that share is trusted.
    const double compliance = 1 / square_root(kLeastInside + inside(low.x, high.x, variance.x) *
                                                                 inside(low.y, high.y, variance.y));
    const Stiffness::Response response = rules.response(bump);
    const double height = rules.bump.scales.height;
    const double curvature = kPi * cross(u, v) / rules.area * response.value / (height * height);
    const double inverse =
        compliance / (curvature * bump.amplitude * bump.amplitude + least_energy);
    const double eccentricity = bump.radius_u / bump.radius_v - bump.radius_v / bump.radius_u;
    Metric metric{{{inverse * variance.x, inverse * variance.y, compliance / (2 * curvature),
                    bump.elliptical ? inverse : inverse / 2, inverse,
                    2 * inverse / (eccentricity * eccentricity + kRoundness)}},
                  inverse * (u.x * u.y + v.x * v.y)};
    if (rules.adds_up) {
      metric.follow_u =
          -bump.amplitude * (response.fade_u + (bump.elliptical ? 0 : response.fade_v));
      metric.follow_v = -bump.amplitude * response.fade_v;
    }
    if (rules.bump.has_conics) {
      // The bulge changes a cap by about amplitude * q (1 - q), whose mean square is a tenth of the
      // cap's own. A flat cap does not feel its conic, so those steps need a bound too.
      constexpr double kFlatness = 1e-3;
      const double steepness = bump.amplitude / bump.radius_u;
      const double bulge_per_conic = steepness * steepness + kFlatness;
      metric.diagonal.at[5] = 5 * inverse / (bulge_per_conic * bulge_per_conic);
    }
    metric.keep_to(free);
    return metric;
  }
};

/// The coordinates are the offset and the two of the tilt.
struct PlaneBlock {
  using Row = Plane;
  static constexpr int kSize = 3;
  using Vector = Coordinates<kSize>;

  struct Metric {
    Vector diagonal;

    [[nodiscard]] BUMPFIT_INLINE Vector times(const Vector& v) const {
      return {{diagonal.at[0] * v.at[0], diagonal.at[1] * v.at[1], diagonal.at[2] * v.at[2]}};
    }
  };

  View<Plane> rows;
  View<const PlaneGradient> gradients;
  Scales scales;
  Stiffness stiffness;

  /// A plane that is not finite always shows in the losses.
  static BUMPFIT_INLINE bool is_computable(const Plane&) { return true; }

  template <class Direction>
  [[nodiscard]] BUMPFIT_INLINE Plane step(std::size_t i, StepSize size,
                                          const Direction& direction) const {
    Plane plane = rows[i];
    const PlaneGradient gradient = gradients[i];
    const double displacement = size.rate * size.global_unit * scales.height;
    if (plane.moves(kOffset))
      plane.offset += displacement * direction(0, gradient.offset * scales.height);
    if (plane.moves(kTilt)) {
      const Point scaled = scales.height / scales.length * gradient.tilt;
      plane.tilt = plane.tilt + displacement / scales.length *
                                    Point{direction(1, scaled.x), direction(2, scaled.y)};
    }
    return plane;
  }

  [[nodiscard]] BUMPFIT_INLINE Linearization<Vector, Metric> linearize(std::size_t i,
                                                                       double) const {
    const Plane plane = rows[i];
    const Point tilt = plane.moves(kTilt) ? gradients[i].tilt : Point{};
    const Vector gradient{{plane.moves(kOffset) ? gradients[i].offset : 0, tilt.x, tilt.y}};
    const double to_offset = stiffness.to_gaussian(scales.length, scales.length).value;
    const double to_tilt = to_offset * (scales.length * scales.length) / 12 + stiffness.slope;
    Metric metric;
    for (int k = 0; k < kSize; ++k) {
      if (gradient.at[k] == 0) continue;
      metric.diagonal.at[k] = scales.height * scales.height / 2 / (k == 0 ? to_offset : to_tilt);
    }
    return {gradient, metric};
  }

  static BUMPFIT_INLINE Vector difference(const Plane& to, const Plane& from) {
    return {{to.offset - from.offset, to.tilt.x - from.tilt.x, to.tilt.y - from.tilt.y}};
  }

  static BUMPFIT_INLINE Plane retract(Plane plane, const Vector& step) {
    plane.offset += step.at[0];
    plane.tilt = plane.tilt + Point{step.at[1], step.at[2]};
    return plane;
  }
};

}  // namespace bumpfit
