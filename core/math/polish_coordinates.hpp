// A bump or the plane as six numbers, and a guess at the inverse Hessian among them, for L-BFGS.
#pragma once

#include <array>

#include "core/math/frame.hpp"
#include "core/math/stiffness.hpp"

namespace bumpfit {

/// Of a bump: x, y, amplitude, the logarithms of its radii, and its angle in radians.
/// Of the plane: offset and tilt.
struct Coordinates {
  static constexpr int kCount = 6;
  std::array<double, kCount> at{};

  BUMPFIT_INLINE void add(double factor, const Coordinates& other) {
    for (int k = 0; k < kCount; ++k) at[k] += factor * other.at[k];
  }
};

BUMPFIT_INLINE double dot(const Coordinates& a, const Coordinates& b) {
  double sum = 0;
  for (int k = 0; k < Coordinates::kCount; ++k) sum += a.at[k] * b.at[k];
  return sum;
}

BUMPFIT_INLINE Coordinates difference(const Bump& to, const Bump& from) {
  return {{to.center.x - from.center.x, to.center.y - from.center.y, to.amplitude - from.amplitude,
           std::log(to.radius_u / from.radius_u),
           to.elliptical ? std::log(to.radius_v / from.radius_v) : 0,
           (to.angle - from.angle) * kRadiansPerDegree}};
}

BUMPFIT_INLINE Coordinates difference(const Plane& to, const Plane& from) {
  return {{to.offset - from.offset, to.tilt.x - from.tilt.x, to.tilt.y - from.tilt.y}};
}

/// Zero where a parameter is fixed, or is pressed against a bound.
BUMPFIT_INLINE Coordinates free_gradient(const Bump& bump, const BumpGradient& g,
                                         const Bounds& bounds) {
  const auto free = [&](Kind kind, double value, Range range, double slope) {
    const bool is_pressed = slope > 0 ? value <= range.low : value >= range.high;
    return bump.moves(kind) && !is_pressed ? slope : 0;
  };
  const Range radii = radius_range(bump, bounds);
  return {{free(kCenter, bump.center.x, bounds.x, g.center.x),
           free(kCenter, bump.center.y, bounds.y, g.center.y),
           free(kAmplitude, bump.amplitude, amplitude_range(bump, bounds), g.amplitude),
           free(kRadius, bump.radius_u, radii, g.radius_u * bump.radius_u),
           free(kRadius, bump.radius_v, radii, g.radius_v * bump.radius_v),
           free(kAngle, bump.angle, {}, g.angle / kRadiansPerDegree)}};
}

BUMPFIT_INLINE Coordinates free_gradient(const Plane& plane, const PlaneGradient& g) {
  const Point tilt = plane.moves(kTilt) ? g.tilt : Point{};
  return {{plane.moves(kOffset) ? g.offset : 0, tilt.x, tilt.y}};
}

/// No step moves a bump by more than its own size.
BUMPFIT_INLINE Bump moved(Bump bump, const Coordinates& step, const BumpRules& rules) {
  const Point shift{step.at[0], step.at[1]};
  const double share = 1 / max_of(max_of(length(shift) / max_of(bump.radius_u, bump.radius_v), 1.0),
                                  max_of(absolute(step.at[3]), absolute(step.at[4])));
  bump.center = bump.center + share * shift;
  bump.amplitude += share * step.at[2];
  bump.radius_u *= std::exp(share * step.at[3]);
  bump.radius_v = bump.elliptical ? bump.radius_v * std::exp(share * step.at[4]) : bump.radius_u;
  bump.angle += share * step.at[5] / kRadiansPerDegree;
  return constrained(bump, rules);
}

BUMPFIT_INLINE Plane moved(Plane plane, const Coordinates& step) {
  plane.offset += step.at[0];
  plane.tilt = plane.tilt + Point{step.at[1], step.at[2]};
  return plane;
}

/// The inverse of the Gauss-Newton block that a lone bump has, which is diagonal once the amplitude
/// follows the radii. It is zero for the coordinates whose free gradient is.
struct Metric {
  Coordinates diagonal;
  double center_xy = 0;
  double follow_u = 0;  ///< the change of the amplitude per unit of log radius
  double follow_v = 0;

  [[nodiscard]] BUMPFIT_INLINE Coordinates times(const Coordinates& vector) const {
    const std::array<double, Coordinates::kCount>& d = diagonal.at;
    const std::array<double, Coordinates::kCount>& g = vector.at;
    const double u = d[3] * (g[3] + follow_u * g[2]);
    const double v = d[4] * (g[4] + follow_v * g[2]);
    return {{d[0] * g[0] + center_xy * g[1], d[1] * g[1] + center_xy * g[0],
             d[2] * g[2] + follow_u * u + follow_v * v, u, v, d[5] * g[5]}};
  }

  BUMPFIT_INLINE void keep_to(const Coordinates& free) {
    for (int k = 0; k < Coordinates::kCount; ++k)
      diagonal.at[k] = free.at[k] == 0 ? 0 : diagonal.at[k];
    if (free.at[0] == 0 || free.at[1] == 0) center_xy = 0;
    if (free.at[2] == 0) follow_u = follow_v = 0;
  }
};

/// `least_energy` is a share of the objective; it keeps a flat bump from taking huge steps.
BUMPFIT_INLINE Metric metric_of(const Bump& bump, const Coordinates& free, const StepRules& rules,
                                double least_energy) {
  constexpr double kLeastInside = 0.02;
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
  const double softness = 1 / square_root(kLeastInside + inside(low.x, high.x, variance.x) *
                                                             inside(low.y, high.y, variance.y));
  const Stiffness::Response response = rules.response(bump);
  const double height = rules.bump.scales.height;
  const double spring = kPi * cross(u, v) / rules.area * response.value / (height * height);
  const double give = softness / (spring * bump.amplitude * bump.amplitude + least_energy);
  const double stretch = bump.radius_u / bump.radius_v - bump.radius_v / bump.radius_u;
  Metric metric{
      {{give * variance.x, give * variance.y, softness / (2 * spring),
        bump.elliptical ? give : give / 2, give, 2 * give / (stretch * stretch + kRoundness)}},
      give * (u.x * u.y + v.x * v.y)};
  if (rules.adds_up) {
    metric.follow_u = -bump.amplitude * (response.fade_u + (bump.elliptical ? 0 : response.fade_v));
    metric.follow_v = -bump.amplitude * response.fade_v;
  }
  metric.keep_to(free);
  return metric;
}

BUMPFIT_INLINE Metric metric_of_plane(const Coordinates& free, const StepRules& rules) {
  const Scales& scales = rules.bump.scales;
  const Stiffness& stiffness = rules.stiffness;
  const double square = scales.length * scales.length;
  const double to_offset = stiffness.to_gaussian(scales.length, scales.length).value;
  const double to_tilt = to_offset * square / 12 + stiffness.slope;
  const double half = scales.height * scales.height / 2;
  Metric metric{{{half / to_offset, half / to_tilt, half / to_tilt}}};
  metric.keep_to(free);
  return metric;
}

}  // namespace bumpfit
