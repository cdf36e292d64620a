// How strongly the objective answers to a bump of a given size. This sizes the optimizer's steps
// and ranks the places for new bumps, so that neither has to know the losses.
#pragma once

#include "core/field/bump.hpp"

namespace bumpfit {

/// Near its least, the objective grows with a change h of the displacements about as the mean of
/// height * h^2 + slope * |grad h|^2 + curvature * (Laplacian of h)^2.
struct Stiffness {
  double height = 0;
  double slope = 0;
  double curvature = 0;

  struct Response {
    double value;  ///< This is that mean, divided by the mean of h^2.
    /// As a width grows by a factor f, an amplitude that shrinks by f^fade keeps the bump's effect.
    double fade_u, fade_v;
  };

  /// Returns the response to a Gaussian with these standard deviations.
  [[nodiscard]] BUMPFIT_INLINE Response to_gaussian(double sigma_u, double sigma_v) const {
    const double u = 1 / (sigma_u * sigma_u);
    const double v = 1 / (sigma_v * sigma_v);
    const double value =
        height + slope * (u + v) / 2 + curvature * (3 * u * u + 2 * u * v + 3 * v * v) / 4;
    return {value, 0.5 - u * (slope + curvature * (3 * u + v)) / (2 * value),
            0.5 - v * (slope + curvature * (3 * v + u)) / (2 * value)};
  }
};

/// What the optimizers know about the problem.
struct StepRules {
  BumpRules bump;
  Stiffness stiffness;

  double sigma_per_radius = 1;  ///< A Gaussian of this sigma has the profile's half width.
  bool adds_up = true;          ///< The displacements are linear in the amplitudes.
  Box extent;                   ///< It bounds the points.
  double area = 1;

  [[nodiscard]] BUMPFIT_INLINE Stiffness::Response response(const Bump& b) const {
    return stiffness.to_gaussian(sigma_per_radius * b.radius_u, sigma_per_radius * b.radius_v);
  }
};

}  // namespace bumpfit
