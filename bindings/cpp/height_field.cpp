#include "bumpfit/height_field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bindings/cpp/names.hpp"
#include "core/base/groups.hpp"
#include "core/base/primitives/checks.hpp"
#include "core/field/tile_tree.hpp"

namespace bumpfit {
namespace {

void require(bool condition, const char* problem) {
  if (!condition) throw std::invalid_argument(problem);
}

std::vector<Bump> checked_bumps(const std::vector<HeightField::Bump>& given,
                                const FieldShape& shape) {
  std::vector<Bump> bumps;
  bumps.reserve(given.size());
  for (const HeightField::Bump& b : given) {
    const bool elliptical = b.second_radius != 0;
    const Bump bump{{b.center.x, b.center.y},
                    b.amplitude,
                    b.radius,
                    elliptical ? b.second_radius : b.radius,
                    b.angle,
                    0,
                    elliptical};
    const auto fail = [&](const char* problem) {
      throw std::invalid_argument(fmt::format("bump {}: {}", bumps.size(), problem));
    };
    if (!is_computable(bump) || b.radius < 0 || b.second_radius < 0)
      fail("its numbers must be finite, and its radii above 0");
    if (shape.profile == kProfileId<SphericalCap> &&
        (elliptical || std::abs(b.amplitude) > b.radius))
      fail("a spherical cap is round, and at most a hemisphere");
    bumps.push_back(bump);
  }
  return bumps;
}

FieldShape shape_of(const HeightField::Options& options) {
  FieldShape shape;
  shape.profile = named(kProfileNames, "profile", options.profile);
  shape.reduce = named(kReduceNames, "reduce", options.reduce);
  require(shape.profile != kProfileId<Tabulated>, "profile: the library has no tables");
  require(!shape.has_conics(), "profile: the library's bumps have no conic; use spherical_cap");
  return shape;
}

double height_scale_of(const HeightField::Options& options, const std::vector<Bump>& bumps,
                       double extent) {
  require(options.height_scale >= 0 && is_finite(options.height_scale),
          "height_scale must be finite, and 0 or more");
  if (options.height_scale > 0) return options.height_scale;
  double tallest = 0;
  for (const Bump& bump : bumps) tallest = std::max(tallest, std::abs(bump.amplitude));
  return tallest > 0 ? tallest : extent / 100;
}

/// Estimates the loss's change in a step of rate 1, since Adam's epsilon suits losses near 1.
double loss_unit_of(const std::vector<HeightField::Bump>& gradient, const std::vector<Bump>& bumps,
                    double height) {
  double unit = 0;
  for (std::size_t i = 0; i < bumps.size(); ++i) {
    const HeightField::Bump& g = gradient[i];
    const double by_length = std::abs(g.center.x) + std::abs(g.center.y) + std::abs(g.radius) +
                             std::abs(g.second_radius);
    unit = std::max(
        {unit, std::abs(g.amplitude) * height, by_length * bumps[i].radius_u, std::abs(g.angle)});
  }
  return unit;
}

}  // namespace

struct HeightField::State {
  std::vector<Index> order;  ///< It gives the caller's index of each of the problem's points.
  Problem problem;
  StepRules rules;
  std::unique_ptr<Objective> objective;
  Field field;
  std::vector<AdamState<BumpBlock::kSize>> memory;
  double loss_unit = 0;  ///< The first gradient that is not 0 sets it.

  void load(std::vector<bumpfit::Bump> bumps, std::vector<AdamState<BumpBlock::kSize>> new_memory,
            double unit = 0) {
    loss_unit = unit;
    field.bumps = std::move(bumps);
    memory = std::move(new_memory);
    objective->set_field(field);
  }
};

HeightField::HeightField(const std::vector<Point>& points, const std::vector<Bump>& bumps)
    : HeightField(points, bumps, Options()) {}

HeightField::HeightField(const std::vector<Point>& points, const std::vector<Bump>& bumps,
                         const Options& options)
    : state_(std::make_unique<State>()) {
  const auto places = mapped(points, [](Point p) {
    require(is_finite(p.x * p.x + p.y * p.y), "every point must be finite");
    return bumpfit::Point{p.x, p.y};
  });
  require(!places.empty() && places.size() <= kMostVertices, "there must be from 1 to 2^28 points");
  const Box box = bounding_box(places);
  const double extent = box.longer_side() > 0 ? box.longer_side() : 1;
  Problem& problem = state_->problem;
  problem.shape = shape_of(options);
  std::vector<bumpfit::Bump> checked = checked_bumps(bumps, problem.shape);
  problem.scales = {box.middle(), extent, 0, height_scale_of(options, checked, extent)};
  state_->order = tile_order(places);
  problem.points = mapped(state_->order, [&](Index i) { return places[i] - box.middle(); });
  state_->rules = problem.step_rules({1});
  state_->rules.adds_up = false;  // An amplitude then does not follow its radii.
  state_->objective = make_objective(device_named(options.device), EngineKind::kTiled, problem);
  state_->load(std::move(checked), std::vector<AdamState<BumpBlock::kSize>>(bumps.size()));
}

HeightField::HeightField(HeightField&& other) noexcept = default;
HeightField& HeightField::operator=(HeightField&& other) noexcept = default;
HeightField::~HeightField() = default;

std::vector<HeightField::Bump> HeightField::bumps() const {
  return mapped(state_->field.bumps, [](const bumpfit::Bump& b) {
    return Bump{
        {b.center.x, b.center.y}, b.amplitude, b.radius_u, b.elliptical ? b.radius_v : 0, b.angle};
  });
}

void HeightField::set_bumps(const std::vector<Bump>& bumps) {
  state_->load(checked_bumps(bumps, state_->problem.shape),
               std::vector<AdamState<BumpBlock::kSize>>(bumps.size()));
}

std::vector<double> HeightField::heights() {
  const std::vector<double> displacements = state_->objective->displacements();
  std::vector<double> result(displacements.size());
  for (std::size_t i = 0; i < displacements.size(); ++i) {
    require(is_finite(displacements[i]), "the heights overflow; check the bumps and height_scale");
    result[state_->order[i]] = displacements[i] * state_->problem.scales.height;
  }
  return result;
}

std::vector<HeightField::Bump> HeightField::pull_back(const std::vector<double>& height_gradient) {
  check_size("the height gradient", height_gradient.size(), state_->order.size());
  // The engines compute in floats, whatever the loss's unit.
  double largest = 0;
  for (const double value : height_gradient) {
    require(is_finite(value), "the height gradient must be finite");
    largest = std::max(largest, std::abs(value));
  }
  std::vector<double> scaled(height_gradient.size());
  for (std::size_t i = 0; i < scaled.size() && largest > 0; ++i)
    scaled[i] = height_gradient[state_->order[i]] / largest;
  const double unit = largest * state_->problem.scales.height;
  return mapped(state_->objective->pull_back(scaled).bumps, [unit](const BumpGradient& g) {
    require(is_finite(unit *
                      (g.center.x + g.center.y + g.amplitude + g.radius_u + g.radius_v + g.angle)),
            "the gradient overflows; check the bumps and height_scale");
    return Bump{{unit * g.center.x, unit * g.center.y},
                unit * g.amplitude,
                unit * g.radius_u,
                unit * g.radius_v,
                unit * g.angle};
  });
}

void HeightField::step(const std::vector<Bump>& gradient, double rate) {
  check_size("the gradient", gradient.size(), state_->field.bumps.size());
  require(rate >= 0 && is_finite(rate), "the rate must be finite, and 0 or more");
  std::vector<bumpfit::Bump> bumps = state_->field.bumps;
  std::vector<AdamState<BumpBlock::kSize>> memory = state_->memory;
  const double unit = state_->loss_unit > 0
                          ? state_->loss_unit
                          : loss_unit_of(gradient, bumps, state_->problem.scales.height);
  const double factor = unit > 0 ? 1 / unit : 1;
  for (std::size_t i = 0; i < bumps.size(); ++i) {
    const Bump& g = gradient[i];
    const BumpGradient scaled{{factor * g.center.x, factor * g.center.y},
                              factor * g.amplitude,
                              factor * g.radius,
                              factor * g.second_radius,
                              factor * g.angle};
    bumps[i] = stepped(bumps[i], scaled, {rate, 1}, state_->rules, memory[i].begin_step());
    require(is_computable(bumps[i]),
            "the step is not finite; check the gradient, or lower the rate");
  }
  state_->load(std::move(bumps), std::move(memory), unit);
}

}  // namespace bumpfit
