// The optimizers and the field's layer on their own, without a design around them.
#include <doctest/doctest.h>

#include "core/base/host_executor.hpp"
#include "core/check/trial.hpp"
#include "core/field/layer.hpp"
#include "core/objective/objective_on.hpp"
#include "core/optimize/minimizer.hpp"
#include "kernels/cpu/cpu_engine.hpp"
#include "kernels/emulated/emulated_runtime.hpp"
#include "kernels/gpu/block_engine.hpp"
#include "tests/support/device.hpp"

namespace bumpfit::test {
namespace {

/// Each row is a point of the plane, which moves in plain units.
struct PointBlock {
  using Row = Point;
  static constexpr int kSize = 2;
  using Vector = Coordinates<2>;
  struct Metric {
    static Coordinates<2> times(const Coordinates<2>& vector) { return vector; }
  };

  View<Point> rows;
  View<const Point> gradients;

  static bool is_computable(Point p) { return is_finite(p.x + p.y); }
  template <class Direction>
  [[nodiscard]] Point step(std::size_t i, StepSize size, const Direction& direction) const {
    return rows[i] + size.rate * Point{direction(0, gradients[i].x), direction(1, gradients[i].y)};
  }
  [[nodiscard]] Linearization<Vector, Metric> linearize(std::size_t i, double) const {
    return {{{gradients[i].x, gradients[i].y}}, {}};
  }
  static Coordinates<2> difference(Point to, Point from) {
    return {{to.x - from.x, to.y - from.y}};
  }
  static Point retract(Point p, const Coordinates<2>& step) {
    return p + Point{step.at[0], step.at[1]};
  }
};

/// Counts what is allocated on the emulated GPU.
struct CountingRuntime : EmulatedRuntime {
  static inline int allocations = 0;  // NOLINT(*-avoid-non-const-global-variables)

  // NOLINTNEXTLINE(*-shadowing-base-method): a runtime is a template argument, and has no virtuals.
  void* allocate(std::size_t count, std::size_t element_size) {
    ++allocations;
    return EmulatedRuntime::allocate(count, element_size);
  }
};

using CountingExecutor = GpuExecutor<CountingRuntime>;

/// Runs the layer on the caller's buffers, with another field's forward pass in between.
template <class Exec, class Engine>
void check_layer(const Trial& trial) {
  const auto reference = reference_for(trial.problem);
  reference->set_field(trial.field);
  const std::vector<double> upstream = converted<double>(reference->displacement_gradient());
  Exec exec;
  FieldLayer<Exec, Engine> layer(exec, trial.problem);
  auto bumps = upload(exec, trial.field.bumps);
  auto others = upload(exec, std::vector(trial.field.bumps.size(), trial.field.bumps[0]));
  auto plane = upload(exec, std::vector{trial.field.plane});
  auto displacement = allocate<float>(exec, upstream.size());
  auto displacement_gradient = upload(exec, converted<float>(upstream));
  auto by_bumps = allocate<BumpGradient>(exec, trial.field.bumps.size());
  auto by_plane = allocate<PlaneGradient>(exec, 1);

  layer.forward({bumps.view(), plane.view()}, displacement.view());
  CHECK(relative_gap(converted<double>(download(exec, displacement.view())),
                     reference->displacements()) < 1e-5);
  layer.forward({others.view(), plane.view()}, displacement.view());
  layer.pull_back({bumps.view(), plane.view()}, displacement_gradient.view(),
                  {by_bumps.view(), by_plane.view()});
  const auto amplitudes = [](const std::vector<BumpGradient>& gradients) {
    std::vector<double> values(gradients.size());
    std::ranges::transform(gradients, values.begin(), &BumpGradient::amplitude);
    return values;
  };
  CHECK(relative_gap(amplitudes(download(exec, by_bumps.view())),
                     amplitudes(reference->evaluate().bumps)) < 1e-4);
}

}  // namespace

TEST_CASE("both optimizers find the minimum of Rosenbrock's valley, which has no bumps") {
  constexpr int kAll = LbfgsControl::kPairs;
  for (const auto& [method, steps, pairs] : {std::tuple{Method::kAdam, 2500, kAll},
                                             {Method::kLbfgs, 250, kAll},
                                             {Method::kLbfgs, 250, 3}}) {
    std::vector<Point> points = {{-1.2, 1}, {0.3, -0.5}};
    std::vector<Point> gradients(points.size());
    double loss = 0;
    const auto evaluate = [&] {
      loss = 0;
      for (std::size_t i = 0; i < points.size(); ++i) {
        const auto [x, y] = points[i];
        loss += std::pow(1 - x, 2) + 10 * std::pow(y - x * x, 2);
        gradients[i] = {2 * (x - 1) - 40 * x * (y - x * x), 20 * (y - x * x)};
      }
    };
    HostExecutor exec;
    Minimizer<HostExecutor, PointBlock> minimizer(exec, {&loss, 1}, {1}, 1);
    minimizer.keep_pairs(pairs);
    BlockState<PointBlock> state{points};
    const PointBlock block{view_of(points), view_of(gradients)};
    minimizer.start({0.02, steps, 0, method}, {}, {}, state);
    minimizer.advance(12, evaluate, block);
    if (const auto memory = minimizer.save(true, state)) {
      // The curvatures are the diagonal of the table that follows two rows of products.
      int used = 0;
      for (int k = 0; k < kAll; ++k) used += memory->products[(2 + k) * kAll + k] > 0 ? 1 : 0;
      CHECK((used <= 3) == (pairs == 3));
    }
    for (int step = 12; step < steps; step += 250)
      minimizer.advance(std::min(250, steps - step), evaluate, block);
    minimizer.save(false, state);
    REQUIRE(state.best.size() == 2);
    for (const Point best : state.best) CHECK(length(best - Point{1, 1}) < 1e-3);
  }
}

TEST_CASE("the field's layer works on the caller's memory, on the host and on a device") {
  const Trial trial({.elliptical = true});
  check_layer<HostExecutor, CpuEngine>(trial);
  check_layer<CountingExecutor, BlockEngine<CountingExecutor>>(trial);
}

TEST_CASE("changing the parameters allocates nothing on a device") {
  Trial trial({.elliptical = true, .vertices = 200, .bumps = 4, .smoothness = true});
  ObjectiveOn<CountingExecutor, BlockEngine<CountingExecutor>> objective(trial.problem);
  const auto optimizer = objective.make_optimizer();
  optimizer->start({trial.field}, {0.02, 2, 0, Method::kAdam});
  optimizer->start({trial.field}, {0.02, 2, 0, Method::kLbfgs});
  const double before = optimizer->advance(2)[0];
  const int allocations = CountingRuntime::allocations;
  REQUIRE(allocations > 0);
  for (const Method method : {Method::kAdam, Method::kLbfgs}) {
    trial.field.bumps[0].amplitude += 0.1;
    objective.set_field(trial.field);
    const double loss = objective.evaluate().losses[0];
    CHECK(loss != before);
    optimizer->start({trial.field}, {0.02, 2, 0, method});
    CHECK(optimizer->advance(2)[0] == loss);
  }
  CHECK(CountingRuntime::allocations == allocations);
}

}  // namespace bumpfit::test
