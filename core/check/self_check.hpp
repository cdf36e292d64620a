// Holds an engine on a device to the reference, on every kind of trial.
#pragma once

#include <functional>
#include <memory>

#include "core/check/trial.hpp"

namespace bumpfit {

using ObjectiveMaker = std::function<std::unique_ptr<Objective>(const Problem&)>;

struct SelfCheck {
  std::size_t trials = 0;
  Discrepancy worst;
  double steps = 0;  ///< It is the worst relative gap in the losses of a few steps.
  std::vector<std::string> failures;  ///< These trials are out of tolerance.
};

SelfCheck self_check(const ObjectiveMaker& tested, const ObjectiveMaker& reference,
                     const Discrepancy& tolerance);

}  // namespace bumpfit
