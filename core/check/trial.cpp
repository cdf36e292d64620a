#include "core/check/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/node.hpp"
#include "core/base/random.hpp"
#include "core/field/names.hpp"
#include "core/field/profile_table.hpp"
#include "core/field/tile_tree.hpp"
#include "core/losses/height/loss.hpp"
#include "core/losses/smoothness/loss.hpp"

namespace bumpfit {
namespace {

constexpr Scales kScales{{5000, -300}, 10, 2, 0.5};

/// Returns the triangles.
std::vector<Triangle> make_sheet(const TrialSpec& spec, Random& random,
                                 std::vector<Point>& ordered) {
  const std::size_t count = spec.vertices;
  const auto side = static_cast<Index>(std::ceil(std::sqrt(static_cast<double>(count))));
  std::vector<Point> points;
  std::vector<Triangle> triangles;
  for (Index i = 0; i < count; ++i) {
    const Index row = i / side;
    const Point cell = spec.on_lattice ? Point{i % side + 0.5, 0.8 * row}
                                       : Point{i % side + random.uniform(0.3, 0.7),
                                               row + random.uniform(0.3, 0.7)};
    points.push_back(kScales.length * (1.0 / side * cell - Point{0.5, 0.5}));
    if (row == 0 || i % side == 0) continue;
    triangles.push_back({i - side - 1, i - side, i});
    triangles.push_back({i - side - 1, i, i - 1});
  }
  std::vector<Index> place(count);
  for (const Index i : tile_order(points)) {
    place[i] = static_cast<Index>(ordered.size());
    ordered.push_back(points[i]);
  }
  for (Triangle& t : triangles) t = {place[t[0]], place[t[1]], place[t[2]]};
  return triangles;
}

HeightTarget make_target(const std::vector<Point>& points, Norm norm) {
  HeightTarget loss{{}, {}, {}, kScales.datum, kScales.height};
  double count = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    loss.mask.push_back(i % 11 == 10 ? 0 : i % 7 == 6 ? 0.25 : 1);
    loss.target.push_back(loss.mask[i] * std::sin(0.7 * points[i].x) * std::cos(0.5 * points[i].y));
    count += loss.mask[i];
  }
  loss.penalty = {norm, 0.6, 1.3, 1 / count};
  return loss;
}

/// Returns a picture of linear floats, whose values are value(pixel, channel).
Input make_picture(std::size_t columns, std::size_t rows, std::size_t channels, const auto& value) {
  Pixels pixels{.columns = columns,
                .rows = rows,
                .channels = channels,
                .samples = {},
                .encoding = Encoding::kLinear};
  for (std::size_t i = 0; i < columns * rows * channels; ++i)
    pixels.floats.push_back(static_cast<float>(value(i / channels, i % channels)));
  return {"picture", std::move(pixels)};
}

Input make_mask(std::size_t columns, std::size_t rows) {
  return {"mask",
          Raster{columns, rows, by_index(columns * rows, [](Index i) { return i % 4 / 3.0; })}};
}

std::string caustic_keys(const TrialSpec& spec) {
  const double gap = spec.caustic_gap;
  // A smooth surface's picture has pixels enough for two levels.
  const std::string keys =
      fmt::format(R"("type": "caustic", "ior": 1.5, "measured": {}, "resolution": {}, )",
                  spec.is_measured, spec.reduce == Reduce::kSum ? 18 : 9);
  if (spec.optics == TrialOptics::kMirror) {
    return keys +
           fmt::format(R"("surface": "mirror", "light": {{"direction": [3, 0, -4], "angle": 6}},
        "screen": {{"center": [{}, {}, {}], "normal": [-3, 0, -4], "up": [-16, 15, 12], "size": 9.9}})",
                       0.6 * gap, 0.1 * gap, 0.8 * gap);
  }
  if (spec.optics == TrialOptics::kLed) {
    return keys +
           fmt::format(R"("thickness": 3, "light": {{"position": [0.5, -0.3, -6], "diameter": 1,
        "emission": "lambertian"}}, "screen": {{"center": [1, 0, {}], "normal": [1, 2, -9], "size": 14}})",
                       gap);
  }
  return keys +
         fmt::format(
             R"("distance": {}, "size": 9.9, "center": [0.4, -0.3]{})", gap,
             spec.optics == TrialOptics::kLamp
                 ? R"(, "thickness": 0.8, "light": {"position": [2, -1, -15], "diameter": 2})"
                 : "");
}

/// Prepares entries as those of a config are, for a slightly warped sheet with a few still vertices
/// and a picture that it overhangs.
void add_entries(const TrialSpec& spec, const std::vector<Triangle>& triangles, Random& random,
                 Problem& problem) {
  MovingSurface surface{Surface{problem.points, {}, triangles}, all_indices(problem.points.size()),
                        problem.points.size(), 0.4};
  for (const Point p : problem.points) surface.heights.push_back(0.005 * p.x * p.y);
  for (std::size_t i = 0; i < surface.movers.size(); i += 97)
    surface.movers[i] = MovingSurface::kStill;
  Mesh level;
  level.positions = {{}};
  Domain domain;
  domain.box = bounding_box(problem.points);
  domain.area = kScales.length * kScales.length;
  domain.spacing = std::sqrt(domain.area / static_cast<double>(spec.vertices));
  FieldModel model = static_cast<const FieldModel&>(problem);
  const auto add = [&](double weight, const std::string& keys, Input target = {}, Input mask = {}) {
    const Document document(nlohmann::json::parse(
        "{" + keys + (target.name.empty() ? "}" : R"(, "target": "picture"})")));
    LossSpec entry = read_loss(Node(document));
    entry.target = std::move(target);
    entry.mask = std::move(mask);
    Notes notes;
    LossContext context{
        {},    {},     {},        {&entry, 1}, level,
        false, domain, triangles, model,       [&]() -> const MovingSurface& { return surface; },
        false, {},     notes};
    context.fits = false;
    problem.losses.push_back({entry.settings->prepare(context), entry.type, weight});
  };

  // One map is finer than the facets, and the other coarser.
  for (const double step : {0.4 * domain.spacing, 1.7 * domain.spacing}) {
    if (!spec.normals) break;
    const auto side = static_cast<std::size_t>(0.9 * kScales.length / step);
    const auto part = [&](std::size_t i, std::size_t axis) {
      return i % 13 == 0 ? NAN : axis == 2 ? 1 : random.uniform(-0.5, 0.5);
    };
    add(0.2,
        fmt::format(
            R"("type": "normals", "encoding": "vectors", "axes": ["x", "y", "z"], "ground": "normals", "origin": [-4.7, -4.2], "spacing": {})",
            step),
        make_picture(side, side, 3, part), make_mask(side, side));
  }
  if (spec.relief || spec.caustic_gap > 0) {
    const Input picture = make_picture(9, 7, 1, [&](std::size_t i, std::size_t) {
      const double light = i % 5 == 0 ? 0 : random.uniform();
      return spec.is_measured ? std::min(0.3 + light, 1.0) : light;
    });
    const Input mask = spec.is_masked || spec.is_measured ? make_mask(9, 7) : Input{};
    if (spec.relief) {
      add(0.6, R"("type": "relief", "resolution": 9, "size": 9.9, "center": [0.4, -0.3],
          "azimuth": 143, "elevation": 37, "range": [0.3, 0.8], "sway": 11.5)",
          picture, mask);
    }
    if (spec.caustic_gap > 0) add(0.8, caustic_keys(spec), picture, mask);
  }
  if (spec.is_ring) add(0.3, R"("type": "anchor", "length": 0.5)");
  if (!spec.limits) return;
  add(0.01, R"("type": "slope", "max": 20)");
  add(0.01, R"("type": "depth", "max": 1)");
  // A field with creases gets gauges of another kind.
  for (const Reduce reduce : {Reduce::kSum, Reduce::kMax}) {
    model.shape.reduce = reduce;
    add(0.01, R"("type": "tool_radius", "min": 2)");
  }
  add(0.1, R"("type": "spacing", "min": 3)");
}

Bump make_bump(const TrialSpec& spec, std::size_t index, double half_width, Random& random) {
  Bump bump;
  bump.center = kScales.origin + Point{random.uniform(-5.5, 5.5), random.uniform(-5.5, 5.5)};
  bump.radius_u = bump.radius_v = random.uniform(0.5, 2.5) / half_width;
  bump.amplitude =
      (index % 2 == 0 ? 1 : -1) * random.uniform(0.2, 0.9) * std::min(bump.radius_u, 1.0);
  bump.elliptical = spec.elliptical && index % 3 != 2;
  if (bump.elliptical) {
    bump.radius_v *= random.uniform(0.3, 0.8);
    bump.angle = random.uniform(-180, 180);
  }
  // This range has hyperboloids and oblate ellipsoids, and leaves every bulge within 0.9 of 0.
  if (spec.profile == kProfileId<ConicCap>)
    bump.conic =
        random.uniform(-0.9, 0.9) / std::max(std::pow(bump.amplitude / bump.radius_u, 2), 0.2) - 1;
  return bump;
}

/// A trial's lengths and heights are all about 1, so its gradients are comparable per radian.
std::vector<double> flattened(const Evaluation& e) {
  std::vector<double> values = {e.plane.offset, e.plane.tilt.x / kScales.length,
                                e.plane.tilt.y / kScales.length};
  values.insert(values.end(), e.detail.begin(), e.detail.end());
  for (const BumpGradient& g : e.bumps) {
    values.insert(values.end(), {g.center.x, g.center.y, g.amplitude, g.radius_u, g.radius_v,
                                 g.angle / kRadiansPerDegree, g.conic});
  }
  return values;
}

}  // namespace

Trial::Trial(const TrialSpec& spec) {
  Random random(1);
  problem.scales = kScales;
  problem.shape = {spec.profile, spec.reduce, {}, 1};
  if (spec.profile == kProfileId<Tabulated>) {
    problem.shape.table = spline_table({1, 0.8, 0.1, -0.2, 0.1, 0});
    problem.shape.stretch = 1.5;
  }
  const std::vector<Triangle> triangles = make_sheet(spec, random, problem.points);
  const auto heights = std::make_shared<HeightLoss>(make_target(problem.points, spec.norm));
  problem.losses.push_back(
      {{.loss = heights, .heights = &heights->target()}, &HeightLoss::kType, 0.7});
  if (spec.smoothness) {
    const auto base = mapped(problem.points, [](Point p) { return 0.05 * p.x * p.y; });
    problem.losses.push_back(
        {{std::make_shared<SmoothnessLoss>(problem.points, base, triangles, 0.4)},
         &SmoothnessLoss::kType,
         0.3});
  }
  if (spec.is_ring) {
    problem.shape.period = bounding_box(problem.points).size().x;
    problem.fade = mapped(problem.points, [](Point p) {
      return static_cast<float>(clamped(0.4 * (5 - p.y), 0.0, 1.0));
    });
  }
  if (spec.detail > 0) {
    const Box box = bounding_box(problem.points);
    problem.shape.detail = {{box.low + kScales.origin, box.high + kScales.origin},
                            spec.detail,
                            spec.detail / 2 + 1,
                            problem.shape.period};
    for (std::size_t i = 0; i < problem.shape.detail.size(); ++i)
      field.detail.push_back(random.uniform(-0.02, 0.02));
  }
  add_entries(spec, triangles, random, problem);
  field.plane = {2.1, {0.02, -0.01}};
  const double half_width = problem.shape.half_width();
  for (std::size_t i = 0; i < spec.bumps; ++i)
    field.bumps.push_back(make_bump(spec, i, half_width, random));
}

std::vector<TrialSpec> field_trials() {
  std::vector<TrialSpec> specs;
  for (ProfileId profile = 0; profile < Profiles::kCount; ++profile) {
    for (const auto& [name, reduce] : kReduceNames) {
      specs.push_back({profile, reduce, false});
      if (profile != kProfileId<SphericalCap> && profile != kProfileId<ConicCap>)
        specs.push_back({profile, reduce, true});
    }
  }
  return specs;
}

std::string describe(const TrialSpec& spec) {
  constexpr std::array kOptics = {" + lens", " + lens under a lamp", " + mirror",
                                  " + lens over an LED"};
  return fmt::format(
      "{} {} {}, {}{} x {}, {}{}{}{}{}{}{}{}{}", name_in(kProfileNames, spec.profile),
      name_in(kReduceNames, spec.reduce), spec.elliptical ? "elliptical" : "round", spec.vertices,
      spec.on_lattice ? " on a lattice" : "", spec.bumps, name_in(kNormNames, spec.norm),
      spec.smoothness ? " + smoothness" : "", spec.relief ? " + relief" : "",
      spec.caustic_gap > 0 ? kOptics[static_cast<std::size_t>(spec.optics)] : "",
      spec.limits ? " + limits" : "",
      spec.detail == 0 ? ""
      : spec.is_ring   ? " + detail, on a ring"
                       : " + detail",
      spec.is_measured ? ", measured" : "", spec.normals ? " + normals" : "",
      spec.is_masked ? ", masked" : "");
}

double relative_gap(const std::vector<double>& tested, const std::vector<double>& reference) {
  if (tested.size() != reference.size()) return kInfinity;
  double gap = 0;
  double size = 0;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const double difference = std::abs(tested[i] - reference[i]);
    gap = std::max(gap, std::isnan(difference) ? kInfinity : difference);
    size = std::max(size, std::abs(reference[i]));
  }
  return gap == 0 || !is_finite(gap) ? gap : gap / size;
}

Discrepancy compare(Objective& tested, Objective& reference, const Field& field) {
  tested.set_field(field);
  reference.set_field(field);
  const Evaluation ours = tested.evaluate();
  const Evaluation truth = reference.evaluate();
  return {relative_gap(tested.displacements(), reference.displacements()),
          relative_gap(ours.losses, truth.losses), relative_gap(flattened(ours), flattened(truth))};
}

}  // namespace bumpfit
