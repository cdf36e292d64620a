#include <fmt/format.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/base/unit_names.hpp"
#include "core/inspect/part_review.hpp"
#include "core/solve/solve.hpp"

namespace bumpfit {
namespace {

void review_small_bumps(const Design& design, const Field& field, std::span<const double> heights,
                        Notes& notes) {
  const double spacing = design.domain.spacing;
  std::size_t small = 0;
  std::size_t tiny = 0;
  double volume = 0;
  double lost = 0;
  double tallest = 0;
  for (const Bump& bump : field.bumps) {
    const double radius = std::min(bump.radius_u, bump.radius_v);
    const double own = std::abs(bump.amplitude) * bump.radius_u * bump.radius_v;
    small += radius < spacing * (1 - 1e-9) ? 1 : 0;
    volume += own;
    tallest = std::max(tallest, std::abs(bump.amplitude * design.problem.shape.peak()));
    tiny += radius < spacing / 2 && own > 0 ? 1 : 0;
    lost += radius < spacing / 2 ? own : 0;
  }
  if (small == 0) return;
  // Where there are losses, they score the mesh itself, whatever lies between its vertices.
  const bool is_lost =
      design.spec.losses.empty() &&
      (lost > volume / 2 ? range_of(heights).size() < tallest / 2 : 2 * tiny > field.bumps.size());
  (is_lost ? notes.failures : notes.warnings)
      .push_back(fmt::format("{} of {} bumps have a radius below the vertex spacing, {:.3g}, so "
                             "the mesh {}; use a finer mesh (\"refine\") or wider bumps",
                             small, field.bumps.size(), spacing,
                             is_lost ? "misses most of the field" : "shows them as facets"));
}

void review_diffraction(const Design& design, const Field& field, Notes& notes) {
  // Below this the spot of a lenslet is set by diffraction more than by its shape.
  constexpr double kLeastFresnelNumber = 10;
  // Lenslets that are measured cannot be made larger.
  if (!design.problem.rules().is_cap || field.bumps.empty() ||
      design.hint(&Hints::least_measured_radius))
    return;
  const std::optional<double> metres = metres_in(design.spec.units);
  // Neighbours cut a cap down to its share of the plate.
  double aperture = design.domain.area / kPi / static_cast<double>(field.bumps.size());
  for (const Bump& bump : field.bumps) aperture = std::min(aperture, bump.radius_u * bump.radius_u);
  for (std::size_t k = 0; k < design.problem.losses.size(); ++k) {
    const auto& bench = design.problem.losses[k].optics;
    const double number =
        bench ? aperture * metres.value_or(1e-3) / (kGreen * bench->distance()) : kInfinity;
    if (number >= kLeastFresnelNumber) continue;
    notes.warnings.push_back(fmt::format(
        "losses.{}: the smallest lenslet has a Fresnel number of {:.2g} in green light{}, so "
        "diffraction will widen its spot beyond what ray optics shows; "
        "use larger lenslets or a nearer screen",
        k, number, metres ? "" : ", if lengths are in mm"));
  }
}

void review_measurement(const Design& design, const Field& field, Notes& notes) {
  // Spots change enough between two screens whose distances have this ratio.
  constexpr double kFarther = 1.6;
  const std::optional<double> least = design.hint(&Hints::least_measured_radius);
  if (!least || !design.problem.rules().is_cap) return;
  std::vector<double> open =
      mapped(field.bumps, [](const Bump& bump) { return std::abs(radius_of_curvature(bump)); });
  std::erase_if(open, [&](double radius) { return !(radius < *least); });
  if (open.empty()) return;
  const double distance = design.optics()->distance();
  const double focus = quantile(open, 0.5) / std::abs(design.sphere_per_focus());
  notes.remarks.push_back(fmt::format(
      "one photograph near the foci gives centers and not radii, so bumps.csv leaves "
      "radius_of_curvature and focal_length empty for {} of {} lenslets; a second one at a "
      "distance of about {:.2g}{} would settle them, if you give both to `bumpfit init measure`",
      open.size(), field.bumps.size(),
      focus > std::sqrt(kFarther) * distance ? distance * kFarther : distance / kFarther,
      design.spec.units_suffix()));
}

void review_stop(const Design& design, const Result& result, Notes& notes) {
  if (result.stop_reason == StopReason::kNotFinite) {
    notes.failures.push_back(fmt::format(
        "the run stopped being finite at step {}, and its best state is from step {}; lower "
        "optimizer.learning_rate, or check the weights and amplitudes",
        result.steps, result.best_step));
  }
  const std::optional<GrowSpec>& grow = design.spec.grow;
  if (!grow || result.steps == 0) return;
  if (result.stop_reason == StopReason::kSteps && result.field.bumps.size() < grow->count)
    notes.remarks.emplace_back("more bumps than these did not lower the loss");
  if (!grow->until_rmse) return;
  const HeightError error(design.problem.height_target()->errors(result.heights));
  if (error.rmse <= *grow->until_rmse) return;
  if (result.stop_reason == StopReason::kPlateau)
    notes.remarks.emplace_back("grow.plateau ended the growth before grow.until_rmse did");
  if (result.stop_reason == StopReason::kCount) {
    notes.failures.push_back(
        fmt::format("grow.until_rmse: {} is NOT met: the {} bumps of grow.count leave {:.4g}; "
                    "raise one of them",
                    *grow->until_rmse, grow->count, error.rmse));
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

void review_gain(const Design& design, const Result& result, Notes& notes) {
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
  // A scan's lenslets start from fits of their own, which may leave nothing to gain.
  if (!has_nothing && result.lenslet_report && result.lenslet_report->is_measured) return;
  (has_nothing ? notes.failures : notes.warnings)
      .push_back(fmt::format("nothing improved, and the export is {}: {}",
                             has_nothing ? "a bare plane" : "the start",
                             reason_for_no_gain(design)));
}

}  // namespace

Result assess(const Design& design, Solution solution, Notes& notes) {
  const Problem& problem = design.problem;
  ExactValues last = reported_values(problem, solution.field);
  if (!std::ranges::all_of(last.heights, is_finite) ||
      !std::ranges::all_of(last.losses, is_finite)) {
    throw InputError(design.spec.name,
                     "the field's heights overflow; check the amplitudes, offset and tilt");
  }
  const std::vector<double> initial =
      solution.field == design.start ? last.losses : reported_values(problem, design.start).losses;
  if (solution.history.empty()) solution.history = initial;
  Result result{std::move(solution)};
  review_part(design, result.field, last.heights, notes);
  last.heights = settled(design, std::move(last.heights));
  review_small_bumps(design, result.field, last.heights, notes);
  for (std::size_t k = 0; k < problem.losses.size(); ++k) {
    result.losses.push_back({initial[k], last.losses[k], {}});
    if (const HeightTarget* target = problem.losses[k].heights)
      result.losses[k].error.emplace(target->errors(last.heights));
  }
  review_diffraction(design, result.field, notes);
  review_measurement(design, result.field, notes);
  result.lenslet_report = report_on_lenslets(design, result.field.bumps, last.heights);
  review_gain(design, result, notes);
  result.heights = std::move(last.heights);
  review_stop(design, result, notes);
  return result;
}

}  // namespace bumpfit
