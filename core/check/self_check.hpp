// Holds an engine on a device to the reference, on every kind of trial.
#pragma once

#include <functional>
#include <memory>

#include "core/check/trial.hpp"

namespace bumpfit {

using BackendMaker = std::function<std::unique_ptr<Backend>(const Problem&)>;

struct SelfCheck {
  std::size_t trials = 0;
  Discrepancy worst;
  double course = 0;                  ///< the worst relative gap between the losses of a few steps
  std::vector<std::string> failures;  ///< the trials that are out of tolerance
};

SelfCheck self_check(const BackendMaker& tested, const BackendMaker& reference,
                     const Discrepancy& tolerance);

}  // namespace bumpfit
