// Adam (Kingma and Ba, 2015). The blocks give each coordinate a unit, so one rate serves them all.
#pragma once

#include <array>

#include "core/base/portable.hpp"

namespace bumpfit {

/// What Adam remembers of one row.
template <int kSize>
struct AdamState {
  static constexpr double kBeta1 = 0.9;
  /// The memory is shorter than the usual 0.999, because the gradients fall by orders in a run.
  static constexpr double kBeta2 = 0.99;
  /// This only prevents a division by zero, so that a nearly perfect fit still moves.
  static constexpr double kEpsilon = 1e-15;

  std::array<double, kSize> mean{};
  std::array<double, kSize> square{};
  double beta1_power = 1;
  double beta2_power = 1;

  /// Starts a step, and returns the function that a block calls for each coordinate's direction.
  BUMPFIT_INLINE auto begin_step() {
    beta1_power *= kBeta1;
    beta2_power *= kBeta2;
    return [this](int coordinate, double gradient) {
      double& m = mean[coordinate];
      double& s = square[coordinate];
      m = kBeta1 * m + (1 - kBeta1) * gradient;
      s = kBeta2 * s + (1 - kBeta2) * gradient * gradient;
      return -m / ((1 - beta1_power) * (square_root(s / (1 - beta2_power)) + kEpsilon));
    };
  }
};

}  // namespace bumpfit
