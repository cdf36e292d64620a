#include "core/loss/limit_loss.hpp"

#include <cmath>

namespace bumpfit {

LimitForm limit_form(std::size_t gauges, double blur) {
  const auto eased = [&](double sharp, double blurred) {
    return sharp * std::pow(blurred / sharp, blur);
  };
  return {std::log(static_cast<double>(gauges) + 2) / eased(0.03, 0.9), eased(100, 10),
          1 - eased(0.015, 0.225)};
}

Stiffness limit_stiffness(const Stiffness& per_square) {
  constexpr double kUsualForce = 0.1;
  return {kUsualForce * per_square.height, kUsualForce * per_square.slope,
          kUsualForce * per_square.curvature};
}

}  // namespace bumpfit
