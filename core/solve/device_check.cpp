#include "core/solve/device_check.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/base/random.hpp"
#include "core/base/statistics.hpp"
#include "kernels/devices.hpp"

namespace bumpfit {
namespace {

/// Two sound devices differ by rounding and by how they interpolate wide bumps. These shares leave
/// room for that, and a smaller error would not harm a fit.
constexpr double kMostValueGap = 1e-3;
constexpr double kMostGradientGap = 1e-2;

/// A flat start leaves most kernels with nothing to do, and a fitted field's gradient is mere
/// rounding. So the devices are compared a little way off, with some of all that the run will move.
Field probe_near(const Design& design, Field field) {
  constexpr double kShrink = 0.8;
  constexpr double kShareOfHeight = 0.03;
  constexpr double kDetailSlope = 1e-3;
  constexpr std::size_t kFewestGrownBumps = 8;
  const Problem& problem = design.problem;
  const Scales& scales = problem.scales;
  Random random(1);
  while (design.plan.growth && field.bumps.size() < kFewestGrownBumps) {
    const Point place = problem.points[random.below(problem.points.size())];
    const double radius = max_of(scales.length * random.uniform(0.03, 0.2), design.domain.spacing);
    field.bumps.push_back({scales.origin + place, 0, radius, radius});
  }
  for (Bump& bump : field.bumps) {
    bump.amplitude = bump.amplitude != 0 ? kShrink * bump.amplitude
                                         : kShareOfHeight * min_of(scales.height, bump.radius_u);
  }
  field.plane.offset += kShareOfHeight * scales.height;
  if (field.table.empty()) field.table = problem.shape.samples;
  const DetailLattice& lattice = problem.shape.detail;
  field.detail.resize(lattice.size());
  for (double& amplitude : field.detail) {
    amplitude =
        kShrink * amplitude + random.uniform(-1, 1) * min_of(kDetailSlope * lattice.cell_at(0),
                                                             kShareOfHeight * scales.height);
  }
  return field;
}

/// A value and the parts of its gradient, each by the parameters' natural units.
struct Reading {
  double value = 0;
  std::vector<double> bumps{}, plane{}, detail{}, table{};
};

Reading reading_of(const Problem& problem, const Field& field, Objective& objective) {
  objective.set_form({});
  objective.set_field(field);
  Reading reading;
  FieldGradient gradient;
  if (problem.any(&Term::calls_back)) {
    // A caller's loss may be noisy, and runs on the host anyway. The displacements' squares stand
    // in for it.
    const std::vector<double> displacements = objective.displacements();
    reading.value = sum_of_products(displacements, displacements);
    gradient = objective.pull_back(displacements);
  } else {
    const Evaluation evaluation = objective.evaluate();
    reading.value = problem.objective(evaluation.losses);
    gradient = static_cast<const FieldGradient&>(evaluation);
  }
  const double height = problem.scales.height;
  const double slope = height / problem.scales.length;
  for (std::size_t i = 0; i < field.bumps.size(); ++i) {
    const Bump& b = field.bumps[i];
    const BumpGradient& g = gradient.bumps.at(i);
    reading.bumps.insert(
        reading.bumps.end(),
        {g.center.x * b.radius_u, g.center.y * b.radius_u, g.amplitude * b.amplitude,
         g.radius_u * b.radius_u, g.radius_v * b.radius_v, g.angle / kRadiansPerDegree, g.conic});
  }
  reading.plane = {gradient.plane.offset * height, gradient.plane.tilt.x * slope,
                   gradient.plane.tilt.y * slope};
  if (!field.detail.empty()) reading.detail = std::move(gradient.detail);
  for (double& by_amplitude : reading.detail) by_amplitude *= height;
  reading.table = std::move(gradient.table);
  return reading;
}

double root_of_squares(const std::vector<double>& values) {
  return std::sqrt(sum_of_products(values, values));
}

void require_near(const char* what, std::vector<double> tested, const std::vector<double>& truth,
                  double most_share, double least_size = 0) {
  for (std::size_t i = 0; i < truth.size(); ++i) tested.at(i) -= truth[i];
  const double gap = root_of_squares(tested);
  const double size = max_of(root_of_squares(truth), least_size);
  if (!is_finite(gap))
    throw Disagreement(fmt::format("the {} is not finite on the GPU or on the CPU", what));
  if (gap > most_share * size) {
    throw Disagreement(
        fmt::format("the GPU's {} differs from the CPU's by {:.3g}%", what, 100 * gap / size));
  }
}

}  // namespace

void require_agreement(const Design& design, const Field& field, Objective& objective) {
  const Problem& problem = design.problem;
  const auto cpu = make_objective(Device::kCpu, EngineKind::kTiled, problem);
  const auto compare = [&](const Field& probe) {
    const Reading tested = reading_of(problem, probe, objective);
    const Reading truth = reading_of(problem, probe, *cpu);
    require_near("loss", {tested.value}, {truth.value}, kMostValueGap);
    require_near("gradient by the bumps", tested.bumps, truth.bumps, kMostGradientGap);
    require_near("gradient by the detail", tested.detail, truth.detail, kMostGradientGap);
    require_near("gradient by the table", tested.table, truth.table, kMostGradientGap);
    // A loss of slopes hardly feels the plane, whose gradient is then what rounding leaves of a
    // sum.
    require_near("gradient by the plane", tested.plane, truth.plane, kMostGradientGap,
                 root_of_squares(truth.bumps) + root_of_squares(truth.detail));
  };
  const Field probe = probe_near(design, field);
  compare(probe);
  // Bumps are fitted before there is a detail or a fitted table, and by other kernels.
  if ((!probe.detail.empty() || !probe.table.empty()) && !probe.bumps.empty())
    compare({probe.bumps, probe.plane});
}

}  // namespace bumpfit
