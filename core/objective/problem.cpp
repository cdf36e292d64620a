#include "core/objective/problem.hpp"

#include "core/base/host_executor.hpp"
#include "core/field/exact_heights.hpp"
#include "core/field/fade.hpp"
#include "core/losses/operators.hpp"

namespace bumpfit {

template std::unique_ptr<LossOperator<double>> make_operator(HostExecutor&, const Loss&, double);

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

ExactValues exact_values(const Problem& problem, const Field& field, LossForm form) {
  const Scales& scales = problem.scales;
  ExactValues values{exact_heights(problem.shape, field, scales.origin, problem.points),
                     std::vector<double>(problem.losses.size())};
  std::vector<double> displacements = values.heights;
  for (double& displacement : displacements)
    displacement = (displacement - scales.datum) / scales.height;
  std::vector<double> unused(displacements.size());
  std::vector<BumpGradient> unused_by_bumps(field.bumps.size());
  HostExecutor exec;
  exec.for_each(problem.fade.size(),
                FadeKernel<double>{view_of(problem.fade), -scales.datum / scales.height,
                                   view_of(displacements)});
  for (std::size_t k = 0; k < problem.losses.size(); ++k) {
    const auto op = make_operator<double>(exec, *problem.losses[k].loss, 1);
    const View<double> value{&values.losses[k], 1};
    op->set_form(form);
    op->reserve_bumps(field.bumps.size());
    op->evaluate(view_of(displacements), view_of(unused), value);
    op->evaluate_bumps(view_of(field.bumps), view_of(unused_by_bumps), value);
  }
  return values;
}

}  // namespace bumpfit
