// Adam (Kingma and Ba, 2015) on coordinates without units, so that one rate serves every job.
#pragma once

#include <array>

#include "core/math/frame.hpp"
#include "core/math/stiffness.hpp"

namespace bumpfit {

/// The optimizer's memory for one bump, or for the plane.
struct AdamState {
  static constexpr int kCoordinates = 6;
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.99;
  static constexpr double kEpsilon = 1e-15;

  std::array<double, kCoordinates> mean{};
  std::array<double, kCoordinates> square{};
  double beta1_power = 1;
  double beta2_power = 1;

  BUMPFIT_INLINE void begin_step() {
    beta1_power *= kBeta1;
    beta2_power *= kBeta2;
  }

  /// The descent along one coordinate, about 1 in size while the gradient keeps its sign.
  BUMPFIT_INLINE double descend(int coordinate, double gradient) {
    double& m = mean[coordinate];
    double& s = square[coordinate];
    m = kBeta1 * m + (1 - kBeta1) * gradient;
    s = kBeta2 * s + (1 - kBeta2) * gradient * gradient;
    return -m / ((1 - beta1_power) * (square_root(s / (1 - beta2_power)) + kEpsilon));
  }
};

/// The size of one step.
struct Stride {
  double rate = 0;
  double residual = 0;    ///< the root of the objective
  double plane_unit = 1;  ///< in rises
};

enum class Descent : std::int64_t {
  kAdam,        ///< a short warm-up, the full rate until half way, then a straight fall to 1%
  kSteadyAdam,  ///< the full rate throughout, between rounds of growth
  kPolish,      ///< L-BFGS, which needs no rate
};

/// One stretch of a run.
struct Schedule {
  double learning_rate = 0;
  int steps = 0;
  int first_step = 0;
  Descent descent = Descent::kAdam;
  double blur = 0;  ///< see LossStage

  [[nodiscard]] BUMPFIT_INLINE double rate_at(int run_step) const {
    constexpr double kWarmUpSteps = 10;
    constexpr double kFinalShare = 0.01;
    if (descent == Descent::kSteadyAdam) return learning_rate;
    const int step = run_step - first_step;
    const double warm = (step + 1) / min_of(kWarmUpSteps, 1 + 0.05 * steps);
    const double left = 2.0 * (steps - step) / max_of(steps, 1);
    return learning_rate * clamped(min_of(warm, left), kFinalShare, 1.0);
  }
};

/// The residual of the whole surface understates what a lone, tall bump still has to move.
inline constexpr double kOwnAmplitudeShare = 0.5;

/// A center moves in units of its own radii, a radius by factors, an amplitude in units of the
/// residual, and an angle so that the outline moves about as far as under a change of radius.
/// Where it may, the amplitude follows the radii, which makes the two nearly independent.
BUMPFIT_INLINE Bump adam_step(Bump bump, const BumpGradient& gradient, Stride stride,
                              const StepRules& rules, AdamState& adam) {
  adam.begin_step();
  const Bump old = bump;
  const Stiffness::Response response = rules.response(old);
  if (old.moves(kCenter)) {
    const Point along = direction_of(old);
    const Point u = old.radius_u * along;
    const Point v = old.radius_v * turned_left(along);
    bump.center = old.center + stride.rate * (adam.descend(0, dot(gradient.center, u)) * u +
                                              adam.descend(1, dot(gradient.center, v)) * v);
  }
  if (old.moves(kAmplitude)) {
    const double height = rules.bump.scales.height;
    const double unit = max_of(height * stride.residual / square_root(response.value),
                               kOwnAmplitudeShare * absolute(old.amplitude));
    bump.amplitude += stride.rate * unit * adam.descend(2, gradient.amplitude * height);
  }
  if (old.moves(kRadius)) {
    const Range amplitudes = amplitude_range(old, rules.bump.bounds);
    const bool follows = rules.adds_up && old.moves(kAmplitude) && amplitudes.low < old.amplitude &&
                         old.amplitude < amplitudes.high;
    const double pull = follows ? gradient.amplitude * old.amplitude : 0;
    const Range radii = radius_range(old, rules.bump.bounds);
    const auto resized = [&](int coordinate, double radius, double slope, double fade) {
      const double move = stride.rate * adam.descend(coordinate, slope * radius - fade * pull);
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
    bump.angle += stride.rate * unit * adam.descend(5, gradient.angle * unit);
  }
  return constrained(bump, rules.bump);
}

BUMPFIT_INLINE Plane adam_step(Plane plane, const PlaneGradient& gradient, Stride stride,
                               const Scales& scales, AdamState& adam) {
  adam.begin_step();
  const double rise = stride.rate * stride.plane_unit * scales.height;
  if (plane.moves(kOffset)) plane.offset += rise * adam.descend(0, gradient.offset * scales.height);
  if (plane.moves(kTilt)) {
    const Point scaled = scales.height / scales.length * gradient.tilt;
    plane.tilt = plane.tilt +
                 rise / scales.length * Point{adam.descend(1, scaled.x), adam.descend(2, scaled.y)};
  }
  return plane;
}

}  // namespace bumpfit
