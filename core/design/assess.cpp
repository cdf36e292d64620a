#include <fmt/format.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/design/judge_shape.hpp"
#include "core/design/part_review.hpp"
#include "core/design/solve.hpp"

namespace bumpfit {
namespace {

void warn_of_small_bumps(const Design& design, const Field& field, Notes& notes) {
  const auto small = std::ranges::count_if(field.bumps, [&](const Bump& bump) {
    return std::min(bump.radius_u, bump.radius_v) < design.domain.spacing * (1 - 1e-9);
  });
  if (small == 0) return;
  notes.warnings.push_back(
      fmt::format("{} of {} bumps have a radius below the vertex spacing, {:.3g}, so the mesh "
                  "cannot show their "
                  "shape; use a finer mesh (\"refine\") or bound the radius",
                  small, field.bumps.size(), design.domain.spacing));
}

void explain_count(const Design& design, const Solution& solution, Notes& notes) {
  const std::optional<GrowSpec>& grow = design.spec.grow;
  if (!grow || solution.steps == 0) return;
  if (solution.stop_reason == StopReason::kSteps && solution.field.bumps.size() < grow->count) {
    notes.remarks.emplace_back("more bumps than these did not lower the loss");
  }
  const bool gave_up =
      solution.stop_reason == StopReason::kCount || solution.stop_reason == StopReason::kPlateau;
  if (gave_up && grow->until_rmse) {
    notes.warnings.push_back(
        fmt::format("grow.until_rmse: {} was not reached before grow.{} ended the growth",
                    *grow->until_rmse, name_in(kStopReasonNames, solution.stop_reason)));
  }
}

/// Returns the likeliest reason why a run ended where it began.
std::string reason_for_no_gain(const Design& design) {
  const FieldSpec& field = design.spec.field;
  if (field.radius && std::min(field.radius->u, field.radius->v) < design.domain.spacing / 2)
    return fmt::format(
        "field.radius is below the vertex spacing, {:.3g}, so no vertex feels a bump",
        design.domain.spacing);
  std::string limits;
  for (std::size_t k = 0; k < design.problem.losses.size(); ++k) {
    const Term& term = design.problem.losses[k];
    if (term.type->is_limit && term.weight > 0)
      limits += fmt::format("{}losses.{} ({})", limits.empty() ? "" : ", ", k, term.type->name);
  }
  if (!limits.empty())
    return "every step cost more under the limits than it gained; loosen " + limits;
  if (design.start.bumps.empty())
    return "no bump that field.amplitude, field.radius and field.bounds allow lowers the loss";
  return "either it is the best that field.fixed and field.bounds allow, or "
         "optimizer.learning_rate is too high";
}

void warn_of_no_gain(const Design& design, const Result& result, Notes& notes) {
  // A loss below this is rounding, and a smaller share of a loss is no gain.
  constexpr double kNothing = 1e-9;
  if (result.steps == 0 ||
      (result.stop_reason != StopReason::kSteps && result.stop_reason != StopReason::kCount &&
       result.stop_reason != StopReason::kPlateau))
    return;
  const double initial = design.problem.objective(mapped(result.losses, &LossResult::initial));
  const double final = design.problem.objective(mapped(result.losses, &LossResult::final));
  const bool has_nothing = result.field.bumps.empty() && result.field.detail.empty();
  if (final < kNothing || (!has_nothing && final < (1 - kNothing) * initial)) return;
  notes.warnings.push_back(fmt::format("nothing improved, and the export is {}: {}",
                                       has_nothing ? "a bare plane" : "the start",
                                       reason_for_no_gain(design)));
}

}  // namespace

Result assess(const Design& design, Solution solution, Notes& notes) {
  const Problem& problem = design.problem;
  ExactValues last = exact_values(problem, solution.field);
  if (!std::ranges::all_of(last.heights, is_finite) ||
      !std::ranges::all_of(last.losses, is_finite)) {
    throw InputError(design.spec.name,
                     "the field's heights overflow; check the amplitudes, offset and tilt");
  }
  const std::vector<double> initial =
      solution.field == design.start ? last.losses : exact_values(problem, design.start).losses;
  if (solution.history.empty()) solution.history = initial;
  Result result{std::move(solution)};
  review_part(design, result.field, last.heights, notes);
  last.heights = settled(design, std::move(last.heights));
  warn_of_small_bumps(design, result.field, notes);
  for (std::size_t k = 0; k < problem.losses.size(); ++k) {
    const Loss& loss = *problem.losses[k].loss;
    result.losses.push_back({initial[k], last.losses[k], {}});
    if (loss.heights() != nullptr)
      result.losses[k].error.emplace(loss.heights()->errors(last.heights));
    loss.review(result.field, notes);
  }
  explain_count(design, result, notes);
  warn_of_no_gain(design, result, notes);
  result.heights = std::move(last.heights);
  if (design.wrap || !design.spec.mesh.grid) judge_shape(design, displace(design, result), notes);
  return result;
}

}  // namespace bumpfit
