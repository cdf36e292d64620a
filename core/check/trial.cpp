#include "core/check/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/random.hpp"
#include "core/field/names.hpp"
#include "core/field/profile_table.hpp"
#include "core/field/tile_tree.hpp"
#include "core/losses/anchor/loss.hpp"
#include "core/losses/operators.hpp"

namespace bumpfit {
namespace {

constexpr Scales kScales{{5000, -300}, 10, 2, 0.5};

template <class Kind, class... Arguments>
void add(Problem& problem, double weight, const Arguments&... arguments) {
  problem.losses.push_back({{std::make_shared<Kind>(arguments...)}, &Kind::kType, weight});
}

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

CausticScene caustic_scene(const TrialSpec& spec, const PlacedPicture& target) {
  CausticScene scene;
  scene.target = {target.picture, {}, target.pixel};
  for (double& value : scene.target.picture.values) value /= 25;
  scene.set_target(scene.target);
  scene.screen.center = {target.middle.x, target.middle.y, spec.caustic_gap};
  scene.wall = {resampled(scene.target.picture, 36), {}, target.pixel / 4};
  scene.ior = 1.5;
  if (spec.is_masked) {
    scene.target.weights = target.weights;
    scene.wall.weights = resampled({9, 7, target.weights}, 36).values;
  }
  if (spec.is_measured) {
    Photograph& photograph = scene.photograph.emplace(Photograph{target.picture, {}, {}});
    for (double& light : photograph.light.values) {
      photograph.is_clipped.push_back(light > 0.8);
      photograph.weights.push_back(0.5 + light);
      light = 0.3 + std::min(light, 0.8);
    }
  }
  if (spec.optics == TrialOptics::kLamp) {
    scene.light = {unit({-2, 1, 15}), Vec3{2, -1, -15}, 1};
    scene.underside = -0.8;
  } else if (spec.optics == TrialOptics::kMirror) {
    scene.is_mirror = true;
    scene.light = {{0.6, 0, -0.8}, {}, 0.05};
    scene.screen = {spec.caustic_gap * Vec3{0.6, 0.1, 0.8},
                    {0.48, 0.8, -0.36},
                    {-0.64, 0.6, 0.48},
                    {-0.6, 0, -0.8}};
  }
  return scene;
}

/// Its samples are `spacing` apart, and some are missing.
NormalMap make_normals(double spacing, Random& random) {
  const auto side = static_cast<std::size_t>(0.9 * kScales.length / spacing);
  const Raster blank{side, side, std::vector<double>(side * side)};
  NormalMap map{{blank, blank, blank}, blank, {{-4.7, -4.2}, {spacing, spacing}}};
  for (std::size_t i = 0; i < blank.values.size(); ++i) {
    const Vec3 normal = unit({random.uniform(-0.5, 0.5), random.uniform(-0.5, 0.5), 1});
    map.weights.values[i] = i % 13 == 0 ? 0 : random.uniform();
    for (std::size_t k = 0; k < normal.size(); ++k)
      map.components[k].values[i] = i % 13 == 0 ? NAN : normal[k];
  }
  return map;
}

/// Uses a slightly warped sheet with a few still vertices, and a picture that it overhangs.
void add_image_losses(const TrialSpec& spec, const std::vector<Triangle>& triangles, Random& random,
                      Problem& problem) {
  MovingSurface surface{Surface{problem.points, {}, triangles}, all_indices(problem.points.size()),
                        problem.points.size(), 0.4};
  for (const Point p : problem.points) surface.heights.push_back(0.005 * p.x * p.y);
  for (std::size_t i = 0; i < surface.movers.size(); i += 97)
    surface.movers[i] = MovingSurface::kStill;
  PlacedPicture target{{9, 7, {}}, {0.4, -0.3}, 1.1};
  for (int i = 0; i < 9 * 7; ++i)
    target.picture.values.push_back(i % 5 == 0 ? 0 : random.uniform());
  for (int i = 0; spec.is_masked && i < 9 * 7; ++i) target.weights.push_back(i % 4 / 3.0);
  const double spacing = kScales.length / std::sqrt(static_cast<double>(spec.vertices));
  if (spec.normals) {
    // One map is finer than the facets, and the other coarser.
    for (const double share : {0.4, 1.7})
      add<NormalsLoss>(problem, 0.2, make_normals(share * spacing, random), surface, spacing);
  }
  if (spec.relief)
    add<ReliefLoss>(problem, 0.6, ReliefScene{target, {0.48, -0.64, 0.6}, {0.3, 0.8}, 0.2},
                    surface);
  if (spec.caustic_gap > 0) {
    const CausticScene scene = caustic_scene(spec, target);
    using OfLight = CausticLoss::OfLight;
    add<CausticLoss>(problem, 0.8,
                     scene.photograph ? OfLight(PhotographLoss(scene, surface))
                     : spec.reduce == Reduce::kSum
                         ? OfLight(PictureLoss(scene, surface, scene.wall.picture, spacing, true))
                         : OfLight(SpotLoss(scene, surface, false)),
                     Clearance(scene.underside, 0.4, 0.4, surface));
  }
  if (!spec.limits) return;
  problem.losses.push_back({{SlopeLimit::make(20, surface)}, &SlopeLimit::kType, 0.01});
  problem.losses.push_back({{DepthLimit::make(1, surface)}, &DepthLimit::kType, 0.01});
  problem.losses.push_back(
      {{ToolRadiusLimit::make(2, surface, false)}, &ToolRadiusLimit::kType, 0.01});
  problem.losses.push_back(
      {{ToolRadiusLimit::make(2, surface, true)}, &ToolRadiusLimit::kType, 0.01});
  add<SpacingLimit>(problem, 0.1, 3, kScales.origin);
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
  return bump;
}

/// A trial's lengths and heights are all about 1, so its gradients are comparable per radian.
std::vector<double> flattened(const Evaluation& e) {
  std::vector<double> values = {e.plane.offset, e.plane.tilt.x / kScales.length,
                                e.plane.tilt.y / kScales.length};
  values.insert(values.end(), e.detail.begin(), e.detail.end());
  for (const BumpGradient& g : e.bumps) {
    values.insert(values.end(), {g.center.x, g.center.y, g.amplitude, g.radius_u, g.radius_v,
                                 g.angle / kRadiansPerDegree});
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
  add<HeightLoss>(problem, 0.7, make_target(problem.points, spec.norm));
  problem.losses[0].heights = &dynamic_cast<const HeightLoss&>(*problem.losses[0].loss).target();
  if (spec.smoothness) {
    const auto base = mapped(problem.points, [](Point p) { return 0.05 * p.x * p.y; });
    add<SmoothnessLoss>(problem, 0.3, problem.points, base, triangles, 0.4);
  }
  if (spec.relief || spec.normals || spec.limits || spec.caustic_gap > 0)
    add_image_losses(spec, triangles, random, problem);
  if (spec.is_ring) {
    problem.shape.period = bounding_box(problem.points).size().x;
    problem.fade = mapped(problem.points, [](Point p) {
      return static_cast<float>(clamped(0.4 * (5 - p.y), 0.0, 1.0));
    });
    problem.losses.push_back(
        {{std::make_shared<AnchorLoss>(kScales, kScales.height)}, &AnchorLoss::kType, 0.3});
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
      if (profile != kProfileId<SphericalCap>) specs.push_back({profile, reduce, true});
    }
  }
  return specs;
}

std::string describe(const TrialSpec& spec) {
  constexpr std::array kOptics = {" + lens", " + lens under a lamp", " + mirror"};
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
