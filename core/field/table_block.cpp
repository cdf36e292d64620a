#include "core/field/table_block.hpp"

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/field/profile_table.hpp"

namespace bumpfit {

std::vector<TableBlock::Guide> table_guides(const std::vector<double>& gradient, double peak,
                                            const std::vector<Bump>& bumps,
                                            const StepRules& rules) {
  // A sample raises a ring, whose cross-section is like a Gaussian of this many intervals.
  constexpr double kRingSigma = 0.45;
  // The first sample raises a disc instead, as large as a ring this many intervals out.
  constexpr double kFirstRing = 1.0 / 6;
  const double interval = 1 / static_cast<double>(gradient.size() - 1);
  double to_rings = 0;
  double to_bumps = 0;
  for (const Bump& bump : bumps) {
    const double square = bump.radius_u * bump.radius_v;
    const double weight = std::pow(bump.amplitude / rules.bump.scales.height, 2) * square;
    const double radius = std::sqrt(square);
    to_rings += weight * rules.stiffness.to_gaussian(kRingSigma * interval * radius, radius).value;
    to_bumps += weight * rules.response(bump).value;
  }
  const double unit = to_rings > to_bumps ? peak * std::sqrt(to_bumps / to_rings) : peak;
  return by_index(gradient.size(), [&](Index i) {
    const double ring = 2 * kPi * max_of<double>(i, kFirstRing) * interval * interval;
    return TableBlock::Guide{gradient[i], to_rings * ring / rules.area, unit};
  });
}

Field with_starting_peak(Field field, const FieldModel& model) {
  const auto is_open = [](double bound) { return bound == 0 || !is_finite(bound); };
  if (field.table.empty() || !is_open(model.bounds.amplitude.low) ||
      !is_open(model.bounds.amplitude.high) ||
      !std::ranges::all_of(field.bumps, [](const Bump& bump) { return bump.moves(kAmplitude); }))
    return field;
  const double factor = largest_sample(field.table) / largest_sample(model.shape.samples);
  for (double& sample : field.table) sample /= factor;
  for (Bump& bump : field.bumps) bump.amplitude *= factor;
  return field;
}

}  // namespace bumpfit
