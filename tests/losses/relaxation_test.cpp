// The relaxed forms of the losses, which steer most of a lens run.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "tests/support/device.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

/// A problem's objective at one relaxation.
class RelaxedObjective {
 public:
  RelaxedObjective(const Problem& problem, double relaxation, Device on = Device::kCpu,
                   EngineKind engine = EngineKind::kWavefront)
      : problem_(problem),
        relaxation_(relaxation),
        objective_(make_objective(on, engine, problem)) {}

  Evaluation evaluate(const Field& field) {
    objective_->set_field(field);
    objective_->set_form({relaxation_});
    return objective_->evaluate();
  }

  double value(const Field& field) { return problem_.objective(evaluate(field).losses); }

 private:
  const Problem& problem_;
  double relaxation_;
  std::unique_ptr<Objective> objective_;
};

/// Derivatives by the kind of parameter, each times a change of its parameter that matters.
using Derivatives = std::map<std::string, std::vector<double>>;

/// Calls visit(kind, unit, derivative, move) for each parameter. move(field, by) changes it.
template <class Visit>
void for_each_parameter(const Field& field, const Evaluation& gradient, const Visit& visit) {
  const PlaneGradient& plane = gradient.plane;
  visit("offset", 1, plane.offset, [](Field& f, double by) { f.plane.offset += by; });
  visit("tilt", 0.05, plane.tilt.x, [](Field& f, double by) { f.plane.tilt.x += by; });
  visit("tilt", 0.05, plane.tilt.y, [](Field& f, double by) { f.plane.tilt.y += by; });
  for (std::size_t i = 0; i < field.bumps.size(); ++i) {
    const Bump& bump = field.bumps[i];
    const BumpGradient& g = gradient.bumps.at(i);
    const double size = bump.radius_v;
    visit("center", size, g.center.x, [i](Field& f, double by) { f.bumps[i].center.x += by; });
    visit("center", size, g.center.y, [i](Field& f, double by) { f.bumps[i].center.y += by; });
    visit("amplitude", std::abs(bump.amplitude), g.amplitude,
          [i](Field& f, double by) { f.bumps[i].amplitude += by; });
    visit("radius", size, g.radius_u, [i](Field& f, double by) {
      f.bumps[i].radius_u += by;
      if (!f.bumps[i].elliptical) f.bumps[i].radius_v += by;
    });
    if (!bump.elliptical) continue;
    visit("radius", size, g.radius_v, [i](Field& f, double by) { f.bumps[i].radius_v += by; });
    visit("angle", 1 / kRadiansPerDegree, g.angle,
          [i](Field& f, double by) { f.bumps[i].angle += by; });
  }
}

Derivatives analytic_derivatives(RelaxedObjective& objective, const Field& field) {
  Derivatives all;
  for_each_parameter(field, objective.evaluate(field),
                     [&](const char* kind, double unit, double derivative, const auto&) {
                       all[kind].push_back(unit * derivative);
                     });
  return all;
}

Derivatives central_differences(RelaxedObjective& objective, const Field& field) {
  // The step is short, so that no ray passes a kink between pixels within it.
  constexpr double kStep = 1e-7;
  Derivatives all;
  for_each_parameter(
      field, objective.evaluate(field),
      [&](const char* kind, double unit, double, const auto& move) {
        Field above = field;
        Field below = field;
        move(above, kStep * unit);
        move(below, -kStep * unit);
        all[kind].push_back((objective.value(above) - objective.value(below)) / (2 * kStep));
      });
  return all;
}

/// Each kind is held to its own size, unless that is negligible, as the offset is under a limit.
void check_derivatives(const Derivatives& found, const Derivatives& truth, double tolerance) {
  std::map<std::string, double> sizes;
  double largest = 0;
  for (const auto& [kind, values] : truth) {
    for (const double value : values) sizes[kind] = std::hypot(sizes[kind], value);
    largest = strict_max(largest, sizes[kind]);
  }
  REQUIRE(largest > 1e-4);
  for (const auto& entry : truth) {
    const std::string& kind = entry.first;
    double error = 0;
    for (std::size_t i = 0; i < entry.second.size(); ++i)
      error = std::hypot(error, found.at(kind).at(i) - entry.second[i]);
    CAPTURE(kind);
    CHECK(error / strict_max(sizes[kind], 0.01 * largest) < tolerance);
  }
}

/// The loss is the only one of its design, so that no other can drown an error in it.
/// Foci hide 0, 1, 2 and 3 levels of the pyramid at the default relaxations.
void check_relaxed_forms(const std::string& keys, const std::string& loss,
                         const std::vector<double>& relaxations = {0.3, 0.6, 0.8, 1.0}) {
  INFO(loss);
  Workshop shop;
  shop.write_picture("f.png", 16, 16, letter_f);
  const Design design = shop.load(fmt::format(
      R"({{"mesh": {{"grid": {{"size": [20, 18], "vertices": [29, 25]}}}}, {}, "losses": [{{"weight": 0.7, {}}}]}})",
      keys, loss));
  double sharper = RelaxedObjective(design.problem, 0).value(design.start);
  for (const double relaxation : relaxations) {
    CAPTURE(relaxation);
    RelaxedObjective reference(design.problem, relaxation);
    const double value = reference.value(design.start);
    // A loss that ignored the relaxation would pass all the other checks.
    CHECK(std::abs(value / sharper - 1) > 1e-3);
    sharper = value;
    // Differences would run the same code many more times.
    const Derivatives differences = kIsSanitized ? analytic_derivatives(reference, design.start)
                                                 : central_differences(reference, design.start);
    for_each_engine([&](EngineKind engine) {
      const bool is_float = engine == EngineKind::kTiled;
      RelaxedObjective tested(design.problem, relaxation, device, engine);
      if (!is_reference(engine))
        CHECK(std::abs(tested.value(design.start) / value - 1) < (is_float ? 1e-4 : 1e-11));
      check_derivatives(analytic_derivatives(tested, design.start), differences,
                        is_float ? 1e-3 : 1e-5);
    });
  }
}

constexpr const char* kUnevenBumps = R"("field": {"tilt": [0.021, -0.013]}, "bumps": [
    {"center": [5.3, 6.1], "amplitude": 0.61, "radius": [4.1, 2.7], "angle": 31},
    {"center": [13.7, 11.2], "amplitude": -0.47, "radius": [3.3, 2.2], "angle": 112},
    {"center": [8.9, 12.4], "amplitude": 0.29, "radius": 2.4}])";

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("a relaxed caustic agrees with finite differences, under any optics") {
  for (
      const char* optics :
      {R"("distance": 60)",
       // Much of the light misses this picture, and pays for straying.
       R"("distance": 150, "size": 9)",
       R"("distance": 50, "size": 30, "thickness": 4, "light": {"position": [12, 8, -70], "diameter": 5})",
       // The edge of the lit part moves with the top's height.
       R"("distance": 50, "center": [38, 10], "thickness": 9, "light": {"direction": [0.5, 0.1, 0.86]})",
       R"("surface": "mirror", "light": {"direction": [0, 1, -1], "angle": 2},
           "screen": {"center": [10, 39, 30], "normal": [0, -1, 0], "up": [0, 0, 1], "size": 24})"}) {
    check_relaxed_forms(
        kUnevenBumps,
        fmt::format(R"("type": "caustic", "target": "f.png", "resolution": 12, {})", optics),
        first_if_sanitized({0.3, 0.6, 0.8, 1.0}));
  }
}

TEST_CASE("the relaxed foci of lenslets and dimples agree with finite differences") {
  // Without the tilt, light from between the caps lands exactly on a kink between pixels.
  for (const bool is_mirror : {false, true}) {
    check_relaxed_forms(
        fmt::format(
            R"("field": {{"profile": "spherical_cap", "reduce": "{0}", "tilt": [0.003, 0.002]}}, "bumps": [
            {{"center": [5.3, 5.1], "radius": 6.2, "amplitude": {1}0.47}},
            {{"center": [14.6, 6.7], "radius": 5.7, "amplitude": {1}0.41}},
            {{"center": [9.2, 13.4], "radius": 6.6, "amplitude": {1}0.58}}])",
            is_mirror ? "min" : "max", is_mirror ? "-" : ""),
        fmt::format(R"("type": "caustic", "spots": [[-6, 1], [1, -2, 2], [5, 4]], "resolution": 20,
            "surface": "{}", "distance": {})",
                    is_mirror ? "mirror" : "lens", is_mirror ? 20 : 80));
  }
}

TEST_CASE("each relaxed limit agrees with finite differences") {
  for (const char* limit :
       {R"("type": "slope", "max": 2)", R"("type": "depth", "max": 0.3)",
        R"("type": "tool_radius", "min": 60)", R"("type": "spacing", "min": 9)"})
    check_relaxed_forms(kUnevenBumps, limit);
}

TEST_SUITE_END();

}  // namespace bumpfit::test
