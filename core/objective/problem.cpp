#include "core/objective/problem.hpp"

#include "core/base/host_executor.hpp"
#include "core/field/exact_heights.hpp"
#include "core/field/fade.hpp"
#include "core/losses/operators.hpp"

namespace bumpfit {

template std::unique_ptr<LossOperator<double>> make_operator(HostExecutor&, const Loss&, double);
template std::unique_ptr<LossOperator<float>> make_operator(HostExecutor&, const Loss&, double);

template <class Kind>
using HostOperator = typename Kind::template Operator<HostExecutor, double>;

bool Term::heeds_form() const {
  bool heeds = false;
  visit_loss(*loss, [&]<class Kind>(const Kind&) { heeds = HeedsForm<HostOperator<Kind>>; });
  return heeds;
}

bool Term::reads_bumps() const {
  bool reads = false;
  visit_loss(*loss, [&]<class Kind>(const Kind&) { reads = ReadsBumps<HostOperator<Kind>>; });
  return reads;
}

bool Problem::can_relax() const {
  return any([](const Term& term) { return term.weight > 0 && term.heeds_form(); });
}

bool Problem::has_uneven_stiffness() const {
  return any([](const Term& term) { return term.weight > 0 && term.hints.has_uneven_stiffness; });
}

bool Problem::has_hard_limits() const {
  return any([](const Term& term) {
    return term.weight > 0 && !term.hints.is_cushioned &&
           (term.type->is_limit || (term.optics && term.optics->underside));
  });
}

Stiffness Problem::stiffness(LossForm form) const {
  Stiffness sum;
  for (const Term& term : losses) {
    const Stiffness own = term.loss->stiffness(form);
    const double weight = term.weight / term.gain;
    sum.height += weight * own.height;
    sum.slope += weight * own.slope;
    sum.curvature += weight * own.curvature;
  }
  return sum;
}

double Problem::total_weight() const {
  double total = 0;
  for (const Term& term : losses) total += term.type->is_limit ? 0 : term.weight * term.hints.unit;
  return total > 0 ? total : 1;
}

double Problem::objective(std::span<const double> values) const {
  double sum = 0;
  for (std::size_t k = 0; k < losses.size(); ++k) sum += losses[k].weight * values[k];
  return sum;
}

const HeightTarget* Problem::height_target() const {
  for (const Term& term : losses) {
    if (term.heights != nullptr && term.weight > 0) return term.heights;
  }
  return nullptr;
}

FusedLoss Problem::fused_loss() const {
  const auto reads_heights = [](const Term& term) { return !term.reads_bumps(); };
  if (std::ranges::count_if(losses, reads_heights) != 1 || !fade.empty()) return {};
  return {losses[0].heights, losses[0].weight};
}

namespace {

template <class Real>
double loss_value(const Loss& loss, const Field& field, const std::vector<Real>& displacements,
                  LossForm form) {
  HostExecutor exec;
  std::vector<Real> unused(displacements.size());
  std::vector<BumpGradient> unused_by_bumps(field.bumps.size());
  double value = 0;
  const auto op = make_operator<Real>(exec, loss, 1);
  op->set_form(form);
  op->reserve_bumps(field.bumps.size());
  op->evaluate(view_of(displacements), view_of(unused), {&value, 1});
  op->evaluate_bumps(view_of(field.bumps), view_of(unused_by_bumps), {&value, 1});
  return value;
}

ExactValues values_of(const Problem& problem, const Field& field, LossForm form,
                      double most_facets_in_double) {
  const Scales& scales = problem.scales;
  ExactValues values{exact_heights(problem.shape, field, scales.origin, problem.points), {}};
  std::vector<double> displacements = values.heights;
  for (double& displacement : displacements)
    displacement = (displacement - scales.datum) / scales.height;
  HostExecutor().for_each(problem.fade.size(),
                          FadeKernel<double>{view_of(problem.fade), -scales.datum / scales.height,
                                             view_of(displacements)});
  values.losses = mapped(problem.losses, [&](const Term& term) {
    return term.optics && term.hints.facets > most_facets_in_double
               ? loss_value(*term.loss, field, converted<float>(displacements), form)
               : loss_value(*term.loss, field, displacements, form);
  });
  return values;
}

}  // namespace

ExactValues exact_values(const Problem& problem, const Field& field, LossForm form) {
  return values_of(problem, field, form, kInfinity);
}

ExactValues reported_values(const Problem& problem, const Field& field) {
  // With more rays than these, a render in double would take as long as ten steps.
  constexpr double kManyRays = 1e5;
  return values_of(problem, field, {}, kManyRays);
}

}  // namespace bumpfit
