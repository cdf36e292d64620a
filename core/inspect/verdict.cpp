#include "core/inspect/verdict.hpp"

#include <fmt/format.h>

#include "core/inspect/judge_shape.hpp"
#include "core/inspect/lenslet_report.hpp"
#include "core/losses/limit.hpp"

namespace bumpfit {
namespace {

/// Scores under `apply` are only reported, since nobody asked for a fit there.
bool must_meet_targets(const Design& design) { return design.purpose != Purpose::kApply; }

void judge_losses(const Design& design, const Verification& checked, Notes& notes) {
  for (std::size_t k = 0; k < checked.losses.size(); ++k) {
    const Term& term = design.problem.losses[k];
    const LossCheck& check = checked.losses[k];
    if (check.limit && !check.limit->is_met) {
      notes.failures.push_back(
          fmt::format("losses.{}: the {} limit of {:.4g} is NOT met: the surface has {:.4g}", k,
                      term.type->name, check.limit->bound, check.limit->measured));
    }
    if (!check.miss.empty() && term.weight > 0 && must_meet_targets(design))
      notes.failures.push_back(fmt::format("losses.{}: {}", k, check.miss));
  }
}

void judge_room(const Design& design, const Surface& top, Notes& notes) {
  std::vector<bool> is_listed(top.points.size());
  std::vector<Vec3> corners;
  for (const Triangle& t : top.triangles) {
    for (int k = 0; k < 3; ++k) {
      if (!is_listed[t[k]]) corners.push_back(top.corner(t, k));
      is_listed[t[k]] = true;
    }
  }
  if (const auto message = design.obstacle(corners)) notes.failures.push_back(*message);

  const std::optional<SolidSpec>& solid = design.spec.exports.solid;
  if (!solid || !solid->thickness || design.wrap) return;
  const double thinnest = top.height_range().low - underside_of(design, top);
  if (LimitVerdict(*solid->thickness, Bound::kMin).breaks(thinnest)) {
    notes.failures.push_back(fmt::format(
        "export.solid.thickness: {:.4g} is NOT met: the part has {:.4g} at its thinnest; allow "
        "more steps, thicker stock or a farther screen",
        *solid->thickness, thinnest));
  }
}

/// Other losses may trade the heights away, so they are judged only where they are all that is
/// asked. The mean error stands beside the RMS because a robust fit ignores outliers.
void judge_heights(const Design& design, const std::vector<double>& heights, Notes& notes) {
  // A target that varies by less than this share of the mesh is itself a level plate.
  constexpr double kLevel = 1e-7;
  const Problem& problem = design.problem;
  if (problem.any(&Term::reads_facets) || problem.any(&Term::calls_back)) return;
  const auto for_each_target = [&](const auto& visit) {
    for (const Term& term : problem.losses) {
      const HeightTarget* target = term.heights;
      for (std::size_t i = 0; target != nullptr && i < heights.size(); ++i) {
        if (const double weight = term.weight * target->mask[i];
            weight > 0 && !std::isnan(heights[i]))
          visit(weight, target->datum + target->target[i] * target->height, heights[i]);
      }
    }
  };
  double weights = 0;
  double level = 0;
  for_each_target([&](double weight, double wanted, double) {
    weights += weight;
    level += weight / weights * (wanted - level);
  });
  Point part;
  Point plate;
  const auto sizes = [](double error) { return Point{error * error, std::abs(error)}; };
  for_each_target([&](double weight, double wanted, double height) {
    part = part + weight / weights * sizes(height - wanted);
    plate = plate + weight / weights * sizes(level - wanted);
  });
  if (plate.y <= kLevel * problem.scales.length || part.x < kNoGain * plate.x ||
      part.y < kNoGain * plate.y)
    return;
  notes.failures.push_back(fmt::format(
      "losses: the heights are no better than a level plate's, with an RMSE of {:.4g} against "
      "{:.4g}; allow more steps and bumps, and check field.fixed and field.bounds",
      std::sqrt(part.x), std::sqrt(plate.x)));
}

}  // namespace

std::optional<Verification> judge(const Design& design, const Mesh& finished,
                                  std::span<const Point> centers, std::vector<double> heights,
                                  Notes& notes) {
  std::optional<Verification> checked;
  if (design.wrap || design.problem.any(&Term::needs_part) || design.purpose == Purpose::kVerify) {
    const Surface top = design.top_of(finished);
    checked = verify(design, top, centers, notes);
    if (design.wrap) checked->strayed = design.wrap->strayed(finished);
    if (heights.empty() && design.problem.any(&Term::heights)) heights = field_heights(design, top);
    judge_losses(design, *checked, notes);
    judge_room(design, top, notes);
  }
  // A field over a grid cannot cut itself, but a file that is verified may be anything.
  if (design.wrap || !design.spec.mesh.grid || design.purpose == Purpose::kVerify)
    judge_shape(design, finished, notes);
  if (must_meet_targets(design)) judge_heights(design, heights, notes);
  if (must_meet_targets(design)) judge_scan(design, heights, notes);
  return checked;
}

}  // namespace bumpfit
