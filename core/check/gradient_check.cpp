#include "core/check/gradient_check.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/groups.hpp"
#include "core/base/random.hpp"
#include "core/field/profile_table.hpp"

namespace bumpfit {
namespace {

// These two steps are in each parameter's natural unit.
constexpr double kStepOff = 0.03;
constexpr double kDifferenceStep = 1e-6;
constexpr int kAttempts = 3;
constexpr std::size_t kDetailDirections = 3;
/// The detail's unit is small, so its step is a larger share of it.
constexpr double kDetailStep = 1e-5;
/// A kind whose gradient is below this share of the largest kind's is compared on that scale.
constexpr double kNegligibleShare = 1e-2;

/// One number of a field, with its gradient and the size of a change that matters.
struct Parameter {
  Kind kind;
  double* value;
  double gradient;
  double unit;
  double* twin = nullptr;  ///< A round bump's second radius follows its first.

  void set(double to) const {
    *value = to;
    if (twin != nullptr) *twin = to;
  }
};

std::vector<Parameter> parameters_of(Bump& b, const BumpGradient& g, const Problem& problem) {
  const double radius =
      std::min(b.radius_u, b.radius_v) * std::min(problem.shape.half_width(), 1.0);
  double height = std::max(std::abs(b.amplitude), 0.1 * problem.scales.height);
  if (problem.rules().is_cap) height = std::min(height, radius);
  std::vector<Parameter> list = {
      {kCenter, &b.center.x, g.center.x, radius},
      {kCenter, &b.center.y, g.center.y, radius},
      {kAmplitude, &b.amplitude, g.amplitude, height},
      {kRadius, &b.radius_u, g.radius_u, b.radius_u, b.elliptical ? nullptr : &b.radius_v}};
  if (b.elliptical) {
    list.push_back({kRadius, &b.radius_v, g.radius_v, b.radius_v});
    list.push_back({kAngle, &b.angle, g.angle, 1 / kRadiansPerDegree});
  }
  if (problem.shape.has_conics()) {
    // This changes the bulge by about 1, or less if the cap is too flat to feel that.
    const double steepness = std::max(std::abs(b.amplitude) / b.radius_u, 0.1);
    list.push_back({kConic, &b.conic, g.conic, 1 / (steepness * steepness)});
  }
  return list;
}

std::vector<Parameter> parameters_of(Plane& p, const PlaneGradient& g, const Scales& scales) {
  return {{kOffset, &p.offset, g.offset, scales.height},
          {kTilt, &p.tilt.x, g.tilt.x, scales.height / scales.length},
          {kTilt, &p.tilt.y, g.tilt.y, scales.height / scales.length}};
}

/// The last sample is no parameter, and a long table has only some of the others compared.
std::vector<Parameter> parameters_of(std::vector<double>& table,
                                     const std::vector<double>& gradient) {
  constexpr std::size_t kMostSamples = 16;
  std::vector<Parameter> list;
  for (std::size_t i = 0; i + 1 < table.size(); i += divide_up(table.size(), kMostSamples)) {
    list.push_back({kTable, &table[i], gradient.at(i),
                    largest_sample(table) / static_cast<double>(table.size())});
  }
  return list;
}

/// A change of this size gives the surface a slope of a hundredth, or is as high as a displacement.
double detail_unit_of(const Problem& problem) {
  const DetailLattice& detail = problem.shape.detail;
  return detail.exists() ? min_of(0.01 * detail.cell_at(0), problem.scales.height) : 0;
}

Field stepped_off(Field field, const Problem& problem, Random& random) {
  const auto shake = [&](const std::vector<Parameter>& parameters) {
    for (const Parameter& p : parameters)
      p.set(*p.value + p.unit * random.uniform(-kStepOff, kStepOff));
  };
  shake(parameters_of(field.plane, {}, problem.scales));
  for (Bump& bump : field.bumps) {
    shake(parameters_of(bump, {}, problem));
    // A hemisphere's rim is vertical.
    const double highest = problem.rules().is_cap
                               ? (1 - kStepOff) * bump.radius_u * steepest_cap(bump.conic)
                               : kInfinity;
    bump.amplitude = std::clamp(bump.amplitude, -highest, highest);
  }
  if (field.table.empty()) field.table = problem.shape.samples;
  field.detail.resize(problem.shape.detail.size());
  const double most = kStepOff * detail_unit_of(problem);
  for (double& amplitude : field.detail) amplitude += random.uniform(-most, most);
  return field;
}

/// Elliptical bumps come first among equals, so that a few of them are not missed.
std::vector<Index> chosen_bumps(const Field& field, std::size_t count, Random& random) {
  std::vector<Index> order = all_indices(field.bumps.size());
  random.shuffle(order);
  const auto elliptical =
      std::ranges::find_if(order, [&](Index i) { return field.bumps[i].elliptical; });
  if (elliptical != order.end()) std::iter_swap(order.begin(), elliptical);
  order.resize(std::min(order.size(), count));
  return order;
}

/// One amplitude of many moves the objective by less than its rounding. So all move at once, in
/// random directions, which tests the whole gradient.
KindCheck compare_detail(const Problem& problem, const Field& field, const FieldGradient& analytic,
                         LossForm form, Random& random) {
  double error = 0;
  double size = 1e-300;
  for (std::size_t k = 0; k < kDetailDirections; ++k) {
    Field above = field;
    Field below = field;
    double expected = 0;
    for (std::size_t i = 0; i < field.detail.size(); ++i) {
      const double step = kDetailStep * detail_unit_of(problem) * random.uniform(-1, 1);
      expected += analytic.detail[i] * ((above.detail[i] += step) - (below.detail[i] -= step));
    }
    const double change = problem.objective(exact_values(problem, above, form).losses) -
                          problem.objective(exact_values(problem, below, form).losses);
    error = std::hypot(error, change - expected);
    size = std::hypot(size, change);
  }
  return {kDetail, field.detail.size(), error / size};
}

std::map<Kind, KindCheck> compare(const Problem& problem, Field field,
                                  const FieldGradient& analytic, const std::vector<Index>& bumps,
                                  LossForm form, Random random) {
  std::vector<Parameter> parameters = parameters_of(field.plane, analytic.plane, problem.scales);
  for (const Index i : bumps) {
    const auto more = parameters_of(field.bumps[i], analytic.bumps[i], problem);
    parameters.insert(parameters.end(), more.begin(), more.end());
  }
  std::ranges::copy(parameters_of(field.table, analytic.table), std::back_inserter(parameters));
  std::map<Kind, KindCheck> checks;
  std::map<Kind, double> sizes;
  double largest = 1e-9;
  for (const Parameter& p : parameters) {
    const double held = *p.value;
    const auto objective_at = [&](double value) {
      p.set(value);
      return problem.objective(exact_values(problem, field, form).losses);
    };
    const double above = held + kDifferenceStep * p.unit;
    const double below = held - kDifferenceStep * p.unit;
    const double numeric = (objective_at(above) - objective_at(below)) / (above - below);
    p.set(held);
    KindCheck& check = checks.try_emplace(p.kind, KindCheck{p.kind}).first->second;
    ++check.parameters;
    check.error = std::hypot(check.error, (p.gradient - numeric) * p.unit);
    sizes[p.kind] = std::hypot(sizes[p.kind], numeric * p.unit);
    largest = std::max(largest, sizes[p.kind]);
  }
  for (auto& [kind, check] : checks)
    check.error /= std::max(sizes[kind], kNegligibleShare * largest);
  if (!field.detail.empty())
    checks[kDetail] = compare_detail(problem, field, analytic, form, random);
  return checks;
}

}  // namespace

std::vector<KindCheck> check_gradients(const Problem& problem, const Field& field,
                                       const std::function<FieldGradient(const Field&)>& analytic,
                                       const GradientCheckOptions& options) {
  Random random(options.seed);
  const std::vector<Index> bumps = chosen_bumps(field, options.bumps, random);
  const auto passes = [&](const KindCheck& check) { return check.error <= options.tolerance; };
  std::vector<KindCheck> result;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const Field near = stepped_off(field, problem, random);
    std::size_t k = 0;
    for (const auto& [kind, check] :
         compare(problem, near, analytic(near), bumps, options.form, random)) {
      if (attempt == 0) result.push_back(check);
      if (!passes(result[k]) && check.error < result[k].error) result[k] = check;
      ++k;
    }
    if (std::ranges::all_of(result, passes)) break;
  }
  return result;
}

std::vector<KindCheck> check_gradients(const Problem& problem, const Field& field,
                                       Objective& objective, GradientCheckOptions options) {
  const auto analytic = [&](const Field& near) {
    objective.set_field(near);
    return objective.evaluate();
  };
  std::vector<KindCheck> worst;
  for (const double relaxation : {0.0, 0.5, 1.0}) {
    if (relaxation > 0 && !problem.can_relax()) break;
    // Each softer form is checked on a coarser level too, where a loss has any.
    const DetailLattice& detail = problem.shape.detail;
    objective.set_form(
        options.form = {relaxation, detail.exists() ? 4 * relaxation * detail.cell_at(0) : 0});
    const std::vector<KindCheck> checks = check_gradients(problem, field, analytic, options);
    worst.resize(checks.size());
    for (std::size_t k = 0; k < checks.size(); ++k) {
      if (!std::isnan(worst[k].error) && !(checks[k].error < worst[k].error)) worst[k] = checks[k];
    }
  }
  return worst;
}

}  // namespace bumpfit
