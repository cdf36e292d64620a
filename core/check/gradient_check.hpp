// Holds analytic gradients to central differences of the exact objective.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/objective/objective.hpp"
#include "core/objective/problem.hpp"

namespace bumpfit {

struct KindCheck {
  Kind kind;
  std::size_t parameters = 0;  ///< This many were compared.
  double error = 0;            ///< It is |analytic - numeric| / |numeric| over them.
};

struct GradientCheckOptions {
  double tolerance = 1e-3;
  std::size_t bumps = 8;  ///< This many are chosen at random and compared.
  std::uint64_t seed = 0;
  LossForm form{};
};

/// Checks every kind of parameter that the field has, fixed or not, a little way off `field`:
/// ties, tips and rims have no derivative, and at an optimum there is none to compare. A kind that
/// fails is tried at two more places, since a vertex may still lie on a kink; a wrong gradient
/// fails at all of them.
std::vector<KindCheck> check_gradients(const Problem& problem, const Field& field,
                                       const std::function<FieldGradient(const Field&)>& analytic,
                                       const GradientCheckOptions& options);

/// Checks an objective at the relaxations that a run uses most, and returns each kind's worst.
std::vector<KindCheck> check_gradients(const Problem& problem, const Field& field,
                                       Objective& objective, GradientCheckOptions options);

}  // namespace bumpfit
