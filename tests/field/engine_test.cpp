#include <doctest/doctest.h>

#include <cmath>

#include "core/check/gradient_check.hpp"
#include "core/check/trial.hpp"
#include "core/field/exact_heights.hpp"
#include "core/losses/height/loss.hpp"
#include "tests/support/device.hpp"
#include "tests/support/plain_field.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

/// Under the sanitizers the emulated wavefront gets only the jobs with few pairs.
bool is_too_slow(const Trial& trial, EngineKind engine) {
  constexpr std::size_t kMostPairs = 50000;
  return kIsSanitized && device == Device::kCudaEmulated && engine == EngineKind::kWavefront &&
         trial.problem.points.size() * trial.field.bumps.size() > kMostPairs;
}

void check_against_reference(const Trial& trial) {
  const auto reference = reference_for(trial.problem);
  for_each_engine([&](EngineKind engine) {
    if (is_reference(engine) || is_too_slow(trial, engine)) return;
    const Discrepancy gap =
        compare(*make_objective(device, engine, trial.problem), *reference, trial.field);
    const Discrepancy& tolerance =
        engine == EngineKind::kTiled ? kFloatTolerance : kDoubleTolerance;
    CHECK(gap.heights < tolerance.heights);
    CHECK(gap.losses < tolerance.losses);
    CHECK(gap.gradient < tolerance.gradient);
  });
}

void check_against_plain_loop(const Trial& trial) {
  if (is_too_slow(trial, EngineKind::kWavefront)) return;
  const Problem& problem = trial.problem;
  const Scales& scales = problem.scales;
  const auto wavefront = make_objective(device, EngineKind::kWavefront, problem);
  wavefront->set_field(trial.field);
  const std::vector<double> displacements = wavefront->displacements();
  const std::vector<double> exported =
      exact_heights(problem.shape, trial.field, scales.origin, problem.points);
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < displacements.size(); ++i) {
    const double plain =
        plain_height(problem.shape, trial.field, scales.origin, problem.points[i] + scales.origin);
    wrong += std::abs(displacements[i] * scales.height + scales.datum - plain) < 1e-10 ? 0 : 1;
    wrong += std::abs(exported[i] - plain) < 1e-10 ? 0 : 1;
  }
  CHECK(wrong == 0);
}

Evaluation evaluate(const Problem& problem, const Field& field, EngineKind engine) {
  const auto objective = make_objective(device, engine, problem);
  objective->set_field(field);
  return objective->evaluate();
}

void check_against_differences(const Trial& trial) {
  const auto analytic = [&](const Field& field) {
    return evaluate(trial.problem, field, EngineKind::kWavefront);
  };
  if (kIsSanitized) {
    // Differences would run the same code many more times.
    CHECK(std::isfinite(analytic(trial.field).losses.back()));
    return;
  }
  const auto checks =
      check_gradients(trial.problem, trial.field, analytic, {1e-6, trial.field.bumps.size()});
  CHECK(checks.size() ==
        5 + (trial.field.bumps[0].elliptical || trial.problem.shape.has_conics() ? 1 : 0) +
            (trial.field.detail.empty() ? 0 : 1));
  for (const KindCheck& check : checks) {
    CAPTURE(check.kind);
    CHECK(check.error < 1e-6);
  }
}

/// The gradients of some bumps, one after the other, with angles in radians. A cap has its conic
/// there.
std::vector<double> numbers_of(const std::vector<BumpGradient>& bumps) {
  std::vector<double> numbers;
  for (const BumpGradient& g : bumps) {
    numbers.insert(numbers.end(), {g.center.x, g.center.y, g.amplitude, g.radius_u, g.radius_v,
                                   g.angle / kRadiansPerDegree + g.conic});
  }
  return numbers;
}

/// The reference's numbers_of() for a job whose pairs are too many to lay out. A height loss is a
/// sum over the points, so each part of them is done alone, with the bumps that reach its box. The
/// profile must end at its radius.
std::vector<double> reference_gradient_by_parts(const Trial& trial) {
  constexpr std::size_t kPartSize = 2048;
  const Problem& whole = trial.problem;
  std::vector<double> sums(6 * trial.field.bumps.size());
  Problem part = whole;
  for (std::size_t first = 0; first < whole.points.size(); first += kPartSize) {
    const auto cut = [&](const auto& all, auto& some) {
      some.assign(all.begin() + first, all.begin() + std::min(first + kPartSize, all.size()));
    };
    HeightTarget target{whole.height_target()->penalty, {}, {}};
    cut(whole.points, part.points);
    cut(whole.height_target()->target, target.target);
    cut(whole.height_target()->mask, target.mask);
    part.losses[0].loss = std::make_shared<HeightLoss>(target);
    const Box box = bounding_box(part.points);
    Field near{{}, trial.field.plane};
    std::vector<std::size_t> owners;
    for (std::size_t i = 0; i < trial.field.bumps.size(); ++i) {
      const Bump& bump = trial.field.bumps[i];
      const Point center = bump.center - whole.scales.origin;
      const Point nearest{std::clamp(center.x, box.low.x, box.high.x),
                          std::clamp(center.y, box.low.y, box.high.y)};
      if (length(center - nearest) > std::max(bump.radius_u, bump.radius_v)) continue;
      near.bumps.push_back(bump);
      owners.push_back(i);
    }
    const auto reference = reference_for(part);
    reference->set_field(near);
    const std::vector<double> numbers = numbers_of(reference->evaluate().bumps);
    for (std::size_t k = 0; k < numbers.size(); ++k) sums[6 * owners[k / 6] + k % 6] += numbers[k];
  }
  return sums;
}

double size_of(const BumpGradient& g) {
  return length(g.center) + std::abs(g.amplitude) + std::abs(g.radius_u) + std::abs(g.radius_v) +
         std::abs(g.angle) + std::abs(g.conic);
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("every profile, reduction and shape agrees with the reference") {
  for (TrialSpec spec : field_trials()) {
    for (const bool smoothness : {false, true}) {
      spec.smoothness = smoothness;
      INFO(describe(spec));
      check_against_reference(Trial(spec));
    }
  }
}

TEST_CASE("the wavefront agrees with a plain double loop and with finite differences") {
  for (const TrialSpec& spec : field_trials()) {
    INFO(describe(spec));
    check_against_plain_loop(Trial(spec));
    check_against_differences(Trial(spec));
  }
}

TEST_CASE("every loss agrees with the reference and with finite differences") {
  for (const Norm norm : {Norm::kL2, Norm::kL1, Norm::kHuber}) {
    for (const bool smoothness : {false, true}) {
      const TrialSpec spec{.elliptical = true, .norm = norm, .smoothness = smoothness};
      INFO(describe(spec));
      check_against_reference(Trial(spec));
      check_against_differences(Trial(spec));
    }
  }
}

TEST_CASE("a limit on the bumps keeps the fused pass, and agrees with the reference") {
  Trial trial({.elliptical = true, .limits = true});
  std::vector<Term>& losses = trial.problem.losses;
  losses.erase(losses.begin() + 1, losses.end() - 1);
  REQUIRE(losses[1].reads_bumps());
  REQUIRE(trial.problem.fused_loss().target != nullptr);
  REQUIRE(exact_values(trial.problem, trial.field).losses[1] > 0);
  check_against_reference(trial);
  check_against_differences(trial);
}

TEST_CASE("a fit under a tolerance stays within it") {
  const Trial trial({.elliptical = true, .vertices = 20000, .bumps = 12, .on_lattice = true});
  const auto reference = reference_for(trial.problem);
  reference->set_field(trial.field);
  const Evaluation exact = reference->evaluate();
  const double stiffness = trial.problem.stiffness({}).height / trial.problem.losses[0].weight;
  const double residual = std::sqrt(exact.losses[0] / stiffness);
  for_each_engine([&](EngineKind engine) {
    if (engine != EngineKind::kTiled) return;
    const auto tested = make_objective(device, engine, trial.problem);
    for (const double share : {1e-4, 1e-3, 1e-2}) {
      CAPTURE(share);
      tested->set_form({.tolerance = share * residual});
      tested->set_field(trial.field);
      const Evaluation rough = tested->evaluate();
      CHECK(std::abs(std::sqrt(rough.losses[0] / stiffness) / residual - 1) < share);
      const double gap = relative_gap(numbers_of(rough.bumps), numbers_of(exact.bumps));
      CHECK(gap < 10 * share);
      // Only the CPU makes use of a tolerance.
      if (device == Device::kCpu && share > 1e-3) CHECK(gap > kFloatTolerance.gradient);
    }
  });
}

TEST_CASE("image losses and limits agree with the reference and with finite differences") {
  for (const TrialSpec& spec :
       {TrialSpec{.elliptical = true, .relief = true},
        TrialSpec{.elliptical = true, .caustic_gap = 5},
        TrialSpec{.elliptical = true, .caustic_gap = 8, .optics = TrialOptics::kLamp},
        TrialSpec{.elliptical = true, .caustic_gap = 9, .optics = TrialOptics::kMirror},
        TrialSpec{.profile = kProfileId<SphericalCap>, .reduce = Reduce::kMax, .caustic_gap = 6},
        TrialSpec{.elliptical = true, .limits = true},
        TrialSpec{.elliptical = true, .normals = true},
        TrialSpec{.elliptical = true, .caustic_gap = 5, .is_measured = true},
        TrialSpec{.elliptical = true, .is_ring = true},
        TrialSpec{.elliptical = true, .relief = true, .detail = 8, .is_ring = true},
        TrialSpec{.caustic_gap = 5, .relief = true, .is_masked = true},
        TrialSpec{.reduce = Reduce::kMax, .smoothness = true, .caustic_gap = 20, .relief = true}}) {
    INFO(describe(spec));
    Trial trial(spec);
    check_against_reference(trial);
    check_against_differences(trial);
    // Steep enough to reflect light, and to face away from it.
    for (Bump& bump : trial.field.bumps) bump.amplitude *= 6;
    check_against_differences(trial);
  }
}

TEST_CASE("bumps of every width agree with the reference on many tiles") {
  for (const ProfileId profile : {kProfileId<Gaussian>, kProfileId<InverseQuadratic>}) {
    for (const bool smoothness : {false, true}) {
      const TrialSpec spec{.profile = profile,
                           .elliptical = true,
                           .vertices = 9001,
                           .bumps = device == Device::kCudaEmulated ? 6U : 90U,
                           .smoothness = smoothness};
      INFO(describe(spec));
      Trial trial(spec);
      for (std::size_t i = 0; i < trial.field.bumps.size(); ++i) {
        const double factor = std::pow(2, static_cast<int>(i % 7) - 3);
        trial.field.bumps[i].radius_u *= factor;
        trial.field.bumps[i].radius_v *= factor;
      }
      check_against_reference(trial);
    }
  }
}

TEST_CASE("pairs reach the right vertex at awkward sizes") {
  const std::vector<std::pair<std::size_t, std::size_t>> sizes = {
      {7, 3}, {3, 7}, {1, 1}, {31, 0}, {33, 257}, {256, 31}, {257, 33}, {1009, 600}, {20011, 17}};
  for (const auto& [vertices, bumps] : sizes) {
    for (const Reduce reduce : {Reduce::kSum, Reduce::kMax}) {
      const TrialSpec spec{
          .reduce = reduce, .elliptical = true, .vertices = vertices, .bumps = bumps};
      INFO(describe(spec));
      check_against_plain_loop(Trial(spec));
      check_against_reference(Trial(spec));
    }
  }
}

TEST_CASE("small bumps on many tiles are culled without loss") {
  for (const ProfileId profile : {kProfileId<Gaussian>, kProfileId<Wendland>}) {
    Trial trial({.profile = profile, .elliptical = true, .vertices = 12000, .bumps = 60});
    for (Bump& bump : trial.field.bumps) {
      bump.radius_u /= 4;
      bump.radius_v /= bump.elliptical ? 10 : 4;
    }
    check_against_plain_loop(trial);
    check_against_reference(trial);
  }
}

TEST_CASE("a job large enough to be culled in levels agrees with the export and the reference") {
  Trial trial(
      {.profile = kProfileId<Wendland>, .elliptical = true, .vertices = 140000, .bumps = 2000});
  for (Bump& bump : trial.field.bumps) {
    bump.radius_u /= 40;
    bump.radius_v /= 40;
  }
  const Problem& problem = trial.problem;
  std::vector<double> exported =
      exact_heights(problem.shape, trial.field, problem.scales.origin, problem.points);
  for (double& height : exported) height = (height - problem.scales.datum) / problem.scales.height;
  const std::vector<double> gradient = reference_gradient_by_parts(trial);
  for_each_engine([&](EngineKind engine) {
    if (engine != EngineKind::kTiled) return;
    const auto tested = make_objective(device, engine, problem);
    tested->set_field(trial.field);
    CHECK(relative_gap(numbers_of(tested->evaluate().bumps), gradient) < kFloatTolerance.gradient);
    CHECK(relative_gap(tested->displacements(), exported) < kFloatTolerance.heights);
  });
}

TEST_CASE("wide bumps in a job large enough for a GPU's patches agree with the reference" *
          doctest::skip(kIsSanitized)) {
  Trial trial({.elliptical = true, .vertices = 66000, .bumps = 8});
  const auto reference = reference_for(trial.problem);
  reference->set_field(trial.field);
  const std::vector<double> gradient = numbers_of(reference->evaluate().bumps);
  // These make the job large, and reach no vertex.
  Field crowded = trial.field;
  crowded.bumps.resize(4200, {trial.problem.scales.origin + Point{1000, 0}, 1, 1, 1});
  for_each_engine([&](EngineKind engine) {
    if (engine != EngineKind::kTiled) return;
    const auto tested = make_objective(device, engine, trial.problem);
    tested->set_field(crowded);
    std::vector<double> numbers = numbers_of(tested->evaluate().bumps);
    numbers.resize(gradient.size());
    CHECK(relative_gap(numbers, gradient) < kFloatTolerance.gradient);
    CHECK(relative_gap(tested->displacements(), reference->displacements()) <
          kFloatTolerance.heights);
  });
}

TEST_CASE("a center on a vertex and a vertex on a rim give finite gradients") {
  for (TrialSpec spec : field_trials()) {
    spec.vertices = 2;
    Trial trial(spec);
    trial.problem.points = {{0, 0}, {trial.problem.shape.stretch, 0}};
    const double amplitude = spec.reduce == Reduce::kMin ? -1 : 1;  // a cap is then a hemisphere
    trial.field.bumps = {{trial.problem.scales.origin, amplitude, 1, 1, 0, 0, spec.elliptical}};
    INFO(describe(spec));
    for_each_engine([&](EngineKind engine) {
      const BumpGradient gradient = evaluate(trial.problem, trial.field, engine).bumps[0];
      CHECK(std::isfinite(size_of(gradient)));
      CHECK(gradient.amplitude != 0);
    });
  }
}

TEST_CASE("identical bumps under max and min share one bump's gradient") {
  for (const Reduce reduce : {Reduce::kMax, Reduce::kMin}) {
    Trial trial({.profile = kProfileId<Cosine>, .reduce = reduce, .bumps = 1});
    trial.field.bumps[0].amplitude = reduce == Reduce::kMax ? 0.5 : -0.5;
    for_each_engine([&](EngineKind engine) {
      const BumpGradient alone = evaluate(trial.problem, trial.field, engine).bumps[0];
      REQUIRE(size_of(alone) > 1e-3);
      for (const int copies : {2, 3}) {
        const Field tied{std::vector(copies, trial.field.bumps[0]), trial.field.plane};
        for (const BumpGradient& share : evaluate(trial.problem, tied, engine).bumps) {
          CHECK(std::abs(share.amplitude * copies / alone.amplitude - 1) < 1e-4);
          CHECK(length(copies * share.center - alone.center) < 1e-4 * length(alone.center));
        }
      }
    });
  }
}

TEST_CASE("a flat bump under max ties with the 0, and with no bump out of reach") {
  Trial trial({.profile = kProfileId<Paraboloid>});
  const Point middle = trial.problem.scales.origin;
  trial.field.bumps = {{middle + Point{2, 2}, 0, 2, 2}, {middle - Point{2, 2}, 1, 2, 2}};
  const double under_sum =
      evaluate(trial.problem, trial.field, EngineKind::kWavefront).bumps[0].amplitude;
  trial.problem.shape.reduce = Reduce::kMax;
  for_each_engine([&](EngineKind engine) {
    CHECK(std::abs(evaluate(trial.problem, trial.field, engine).bumps[0].amplitude / under_sum -
                   0.5) < 1e-5);
  });
}

TEST_CASE("the gradient check catches a wrong derivative, and only that one") {
  const Trial trial({.elliptical = true});
  const auto wrong = [&](const Field& field) {
    Evaluation result = evaluate(trial.problem, field, EngineKind::kTiled);
    for (BumpGradient& gradient : result.bumps) gradient.angle *= 1.02;
    return result;
  };
  for (const KindCheck& check : check_gradients(trial.problem, trial.field, wrong, {})) {
    CHECK((check.error > 1e-3) == (check.kind == kAngle));
  }
}

TEST_CASE("the gradient check steps off a three-way tie") {
  Trial trial({.profile = kProfileId<Cone>, .reduce = Reduce::kMax, .bumps = 1});
  trial.field.bumps.resize(3, trial.field.bumps[0]);
  check_against_differences(trial);
}

TEST_SUITE_END();

}  // namespace bumpfit::test
