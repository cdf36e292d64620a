// From the list of losses to an operator on any executor.
#pragma once

#include <stdexcept>

#include "core/losses/entry.hpp"
#include "core/losses/registry.hpp"

namespace bumpfit {

/// Calls `use` with the loss as its own class.
template <class Use>
void visit_loss(const Loss& loss, const Use& use) {
  for_each_loss([&]<class Kind>(const Kind*) {
    if (typeid(loss) == typeid(Kind)) use(static_cast<const Kind&>(loss));
  });
}

template <class Real, class Exec>
std::unique_ptr<LossOperator<Real>> make_operator(Exec& exec, const Loss& loss, double weight) {
  std::unique_ptr<LossOperator<Real>> result;
  visit_loss(loss, [&]<class Kind>(const Kind& own) {
    result = std::make_unique<OperatorOf<Kind, Exec, Real>>(exec, own, weight);
  });
  if (!result) throw std::logic_error("this loss is not registered");
  return result;
}

class HostExecutor;
/// The exact values and the CPU's engines share these, which problem.cpp compiles.
extern template std::unique_ptr<LossOperator<float>> make_operator(HostExecutor&, const Loss&,
                                                                   double);
extern template std::unique_ptr<LossOperator<double>> make_operator(HostExecutor&, const Loss&,
                                                                    double);

}  // namespace bumpfit
