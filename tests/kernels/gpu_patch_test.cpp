// A GPU's patches, on jobs that are far smaller than those that get them by themselves.
#include <doctest/doctest.h>

#include <cmath>

#include "core/base/groups.hpp"
#include "core/check/trial.hpp"
#include "kernels/emulated/emulated_runtime.hpp"
#include "kernels/gpu/block_engine.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit {

// NOLINTNEXTLINE(misc-use-internal-linkage): the emulated platform has compiled it already
extern template class BlockEngine<EmulatedExecutor>;

namespace test {
namespace {

constexpr CullLimits kEveryLevel{1, 2, 1, 1000};
constexpr CullLimits kCrampedLevels{1, 2, 1, 0};

struct Passes {
  std::vector<double> displacements, fitted, pulled;
  double loss;
  std::size_t accesses;
};

std::vector<double> numbers_of(const std::vector<Moments<double>>& bumps) {
  std::vector<double> numbers;
  for (const auto& m : bumps) numbers.insert(numbers.end(), {m.value, m.u, m.v, m.uu, m.uv, m.vv});
  return numbers;
}

/// The backward pass takes the displacements as their gradient.
Passes run_passes(const Trial& trial, const CullLimits& limits) {
  const Problem& problem = trial.problem;
  EmulatedExecutor exec;
  BlockEngine<EmulatedExecutor> engine(exec, problem, problem.fused_loss(), limits);
  engine.resize(trial.field.bumps.size());
  auto bumps = upload(exec, mapped(trial.field.bumps, [&](const Bump& bump) {
                        return frame_of(bump, problem.rules());
                      }));
  auto plane = upload(exec, std::vector{frame_of(trial.field.plane, problem.scales)});
  auto displacement = allocate<float>(exec, problem.points.size());
  auto moments = allocate<Moments<double>>(exec, trial.field.bumps.size());
  auto plane_moments = allocate<PlaneMoments>(exec, 1);
  auto loss = allocate<double>(exec, 1);
  runtime_counts() = {};
  engine.fit({bumps.view(), plane.view()}, {moments.view(), plane_moments.view()}, loss.view());
  const std::vector<double> fitted = numbers_of(download(exec, moments.view()));
  engine.forward({bumps.view(), plane.view()}, displacement.view());
  engine.backward({bumps.view(), plane.view(), true}, displacement.view(),
                  {moments.view(), plane_moments.view()});
  return {converted<double>(download(exec, displacement.view())), fitted,
          numbers_of(download(exec, moments.view())), download(exec, loss.view())[0],
          runtime_counts().accesses};
}

void check_against_all_pairs(const Trial& trial, const CullLimits& limits) {
  const Passes plain = run_passes(trial, {});
  const Passes patched = run_passes(trial, limits);
  CHECK(patched.displacements != plain.displacements);
  CHECK(relative_gap(patched.displacements, plain.displacements) < kFloatTolerance.heights);
  CHECK(relative_gap({patched.loss}, {plain.loss}) < kFloatTolerance.losses);
  CHECK(relative_gap(patched.fitted, plain.fitted) < kFloatTolerance.gradient);
  CHECK(relative_gap(patched.pulled, plain.pulled) < kFloatTolerance.gradient);
}

}  // namespace

TEST_CASE("patches on three levels count each bump once, whatever its width" *
          doctest::skip(kIsSanitized)) {
  for (const ProfileId profile : {kProfileId<Gaussian>, kProfileId<InverseQuadratic>}) {
    Trial trial({.profile = profile, .elliptical = true, .vertices = 16500, .bumps = 42});
    for (std::size_t i = 0; i < trial.field.bumps.size(); ++i) {
      const double factor = std::pow(2, static_cast<int>(i % 7) - 3);
      trial.field.bumps[i].radius_u *= factor;
      trial.field.bumps[i].radius_v *= factor;
    }
    check_against_all_pairs(trial, kEveryLevel);
  }
}

TEST_CASE("patches hold where lists overflow, and on points in one line") {
  Trial trial({.elliptical = true, .vertices = 16500, .bumps = 40});
  for (Bump& bump : trial.field.bumps) {
    // Long thin bumps reach many branches and are smooth across none.
    bump.radius_u *= 8;
    bump.radius_v = bump.elliptical ? bump.radius_v / 6 : bump.radius_u;
  }
  check_against_all_pairs(trial, kCrampedLevels);
  // The line is exact, or as thick as the rounding of its points.
  for (const auto& [low, high] : {std::pair{0.0, 0.0}, {0.3, 0.1 + 0.2}, {0.0, 1e-60}}) {
    for (std::size_t i = 0; i < trial.problem.points.size(); ++i)
      trial.problem.points[i].y = i % 2 == 0 ? low : high;
    check_against_all_pairs(trial, kEveryLevel);
  }
}

TEST_CASE("under patches the work for a wide bump does not grow with the mesh") {
  const auto work_per_bump = [](std::size_t vertices, const CullLimits& limits) {
    const auto work = [&](std::size_t bumps) {
      Trial trial({.vertices = vertices, .bumps = bumps});
      for (Bump& bump : trial.field.bumps) bump.radius_u = bump.radius_v = 30;
      return static_cast<double>(run_passes(trial, limits).accesses);
    };
    return (work(44) - work(4)) / 40;
  };
  CHECK(work_per_bump(4096, {}) > 3.9 * work_per_bump(1024, {}));
  CHECK(work_per_bump(4096, kEveryLevel) < 1.1 * work_per_bump(1024, kEveryLevel));
}

}  // namespace test
}  // namespace bumpfit
