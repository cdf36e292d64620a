#include "core/setup/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/growth/layout.hpp"
#include "core/setup/design.hpp"
#include "core/setup/steps.hpp"

namespace bumpfit {
namespace {

/// A run takes this many steps by default, and fewer with a picture or a caller's own loss, whose
/// steps cost more.
constexpr int kUsualSteps = 2000;
constexpr int kPictureSteps = 600;
/// The detail takes this many, and bumps beside it as many again.
constexpr int kDetailSteps = 400;
/// Steps that are sized by a measured stiffness get as far in this many, or under limits in that.
constexpr int kMeasuredSteps = 112;
constexpr int kLimitedSteps = 240;
/// A detail that starts from a loss's own guess has no coarse stages, and takes this many.
constexpr int kGuidedSteps = 160;

/// Growth takes the steps that kCheapPairs pay for, within these bounds, for more exchanges.
constexpr Range kGrowingSteps{1600, 12000};
/// Two cores evaluate this many pairs in about a second.
constexpr double kCheapPairs = 3e9;

GrowSpec checked_growth(const Spec& spec, const Problem& problem) {
  GrowSpec grow = *spec.grow;
  // The count is a total, and the user's bumps all stay.
  grow.count = std::max(grow.count, spec.bumps.size());
  if (spec.field.focal_length && grow.layout == Layout::kAdaptive &&
      grow.count > spec.bumps.size()) {
    spec.fail(
        R"(field.focal_length: needs an even array; add "layout": "hex" or "poisson" to grow)");
  }
  if (grow.relocate && (spec.field.focal_length || (spec.field.fixed & kCenter) != 0))
    spec.fail(
        R"(grow.relocate: needs bumps whose centers are not fixed, and no field.focal_length)");
  const bool has_two_radii = spec.field.radius && spec.field.radius->elliptical;
  if (has_two_radii && grow.elliptical == false) {
    spec.fail(R"(grow.shape: is "round", but field.radius is a pair; change one of them)");
  }
  grow.elliptical = grow.elliptical.value_or(has_two_radii);
  if (problem.rules().is_cap && *grow.elliptical) {
    spec.fail(fmt::format(R"(grow.shape: a {} cap is round; use "round", and one radius)",
                          problem.shape.has_conics() ? "conic" : "spherical"));
  }
  if (problem.rules().is_cap && spec.field.radius) {
    const Bump cap{.center = {},
                   .amplitude = spec.field.amplitude.value_or(0),
                   .radius_u = spec.field.radius->u,
                   .conic = spec.field.conic.value_or(0)};
    if (is_too_steep(cap)) spec.fail("field.amplitude: " + why_too_steep(cap));
  }
  return grow;
}

std::vector<BumpSpec> laid_out_bumps(const Spec& spec, const Problem& problem, double spacing) {
  const GrowSpec& grow = *spec.grow;
  const Layout layout = grow.layout == Layout::kAdaptive ? Layout::kPoisson : grow.layout;
  const Point origin = problem.scales.origin;
  const Bounds& bounds = problem.bounds;
  const auto bounded = [&](Point p) {
    return Point{bounds.x.clamp(p.x + origin.x), bounds.y.clamp(p.y + origin.y)};
  };
  const Box extent = bounding_box(problem.points);
  const auto taken = mapped(spec.bumps, [&](const BumpSpec& bump) { return bump.center - origin; });
  std::vector<BumpSpec> bumps;
  for (const Point site : lay_out(layout, grow.count - taken.size(), problem.points, spacing,
                                  {bounded(extent.low) - origin, bounded(extent.high) - origin},
                                  taken, spec.optimizer.seed)) {
    bumps.emplace_back().center = bounded(site);
    bumps.back().is_elliptical = grow.elliptical.value_or(false);
  }
  return bumps;
}

/// A height loss weighs every vertex with a target alike; the others weigh area.
std::vector<double> shares_of_points(const Design& design, std::span<const Triangle> triangles) {
  const std::vector<Point>& points = design.problem.points;
  std::vector<double> shares(points.size());
  if (const HeightTarget* loss = design.problem.height_target()) {
    shares = loss->mask;
    // Other losses see the vertices that have no target.
    if (design.problem.any(&Term::reads_facets)) std::ranges::fill(shares, 1);
  } else if (triangles.empty()) {
    std::ranges::fill(shares, 1);
  } else {
    for (const Triangle& t : triangles) {
      const double area = std::abs(twice_area(points, t));
      for (const Index corner : t) shares[corner] += area;
    }
  }
  const double total = sum_of(shares);
  for (double& share : shares) share /= total;
  return shares;
}

/// A grown bump has the field's rules, so a bump with rules of its own stays.
std::vector<Index> movable_bumps(const Design& design) {
  const Spec& spec = design.spec;
  std::vector<Index> movable;
  for (Index i = 0; spec.grow && spec.grow->relocate && i < spec.bumps.size(); ++i) {
    const Bump& bump = design.start.bumps[i];
    if (bump.moves(kCenter) && bump.fixed == spec.field.fixed &&
        !spec.focal_length_of(spec.bumps[i]))
      movable.push_back(i);
  }
  return movable;
}

}  // namespace

Spec with_plan_keys(Spec spec, const Design& design, Notes& notes) {
  const Problem& problem = design.problem;
  const bool fits_table = spec.field.profile.is_fitted;
  int steps = kUsualSteps;
  if (fits_table && spec.bumps.empty() && !spec.grow)
    spec.fail(R"(field.profile.fit: needs bumps; add "grow": {"count": 100}, or remove this)");
  if (spec.grow) {
    GrowSpec& grow = spec.grow.emplace(checked_growth(spec, problem));
    if (grow.until_rmse && problem.height_target() == nullptr) {
      spec.fail("grow.until_rmse: needs a height loss; add one, or remove this");
    }
    const std::size_t most = std::max(problem.points.size(), spec.bumps.size());

    if (grow.count > most) {
      notes.warnings.push_back(fmt::format(
          "grow.count: {} is more than the mesh has moving vertices, so growth stops at {}",
          grow.count, most));
      grow.count = most;
    }
    if (grow.layout != Layout::kAdaptive || design.purpose == Purpose::kProbe) {
      std::ranges::move(laid_out_bumps(spec, problem, design.domain.spacing),
                        std::back_inserter(spec.bumps));
    } else if ((grow.count > spec.bumps.size() || grow.relocate) && !fits_table) {
      const double pairs = kPairsPerGrownVertex * static_cast<double>(problem.points.size());
      steps = static_cast<int>(kGrowingSteps.clamp(kCheapPairs / pairs)) / 100 * 100;
    }
  }
  OptimizerSpec& optimizer = spec.optimizer;
  if (problem.any(&Term::reads_facets) || problem.any(&Term::calls_back)) steps = kPictureSteps;
  if (spec.field.detail) steps = 2 * kDetailSteps;
  if (spec.field.detail && spec.bumps.empty() && !spec.grow) {
    steps = !problem.has_uneven_stiffness() ? kDetailSteps
            : problem.has_hard_limits()     ? kLimitedSteps
                                            : kMeasuredSteps;
    if (problem.any([](const Term& term) { return term.hints.start != nullptr; }))
      steps = kGuidedSteps;
  }
  optimizer.steps = optimizer.steps.value_or(steps);
  // The creases of max and min stall a method that trusts its curvatures.
  optimizer.polish =
      optimizer.polish.value_or((spec.grow || fits_table) && spec.field.reduce == Reduce::kSum);
  return spec;
}

std::vector<Point> lenslet_sites(const Problem& problem, Point tilt) {
  for (const Term& term : problem.losses) {
    if (term.hints.sites && problem.shape.reduce != Reduce::kSum) return term.hints.sites(tilt);
  }
  return {};
}

Plan make_plan(const Design& design, std::span<const Triangle> triangles) {
  const Spec& spec = design.spec;
  Plan plan;
  plan.learning_rate = spec.optimizer.learning_rate;
  plan.steps = spec.optimizer.steps.value_or(0);
  if (const DetailLattice& detail = design.problem.shape.detail; detail.exists()) {
    plan.detail_steps = spec.bumps.empty() && !spec.grow ? plan.steps : plan.steps / 2;
    plan.steps -= plan.detail_steps;
    // Where several losses name a finest cell, the detail serves the one that sees the most.
    double finest = kInfinity;
    for (const Term& term : design.problem.losses) {
      if (term.weight > 0 &&
          (term.heights != nullptr || term.reads_facets() || term.hints.finest_cell))
        finest = std::min(finest, term.hints.finest_cell.value_or(0));
    }
    plan.finest_detail = is_finite(finest) ? detail.finest_level(finest) : 0;
  }
  plan.polish = spec.optimizer.polish.value_or(false);
  plan.sites = lenslet_sites(design.problem, design.start.plane.tilt);
  std::erase_if(plan.sites, [](Point site) { return !is_finite(site.x + site.y); });
  const auto stated = std::ranges::count_if(
      spec.bumps, [](const BumpSpec& bump) { return bump.amplitude && bump.radius; });
  plan.may_be_fitted =
      spec.field.offset && spec.field.tilt && stated > 0 && 2 * stated >= std::ssize(spec.bumps);
  std::vector<Index> movable = movable_bumps(design);
  if (!spec.grow || (spec.grow->count <= design.start.bumps.size() && movable.empty())) return plan;
  GrowthRules& growth = plan.growth.emplace();
  growth.movable = std::move(movable);
  growth.count = spec.grow->count;
  growth.until_rmse = spec.grow->until_rmse;
  growth.plateau = spec.grow->plateau;
  growth.seed = spec.optimizer.seed;
  growth.elliptical = spec.grow->elliptical.value_or(false);
  growth.fixed = spec.field.fixed;
  growth.amplitude = spec.field.amplitude;
  growth.conic = spec.field.conic.value_or(0);
  if (spec.field.radius) growth.radii = Point{spec.field.radius->u, spec.field.radius->v};
  growth.shares = shares_of_points(design, triangles);
  growth.fits_heights = design.problem.height_target() != nullptr;
  growth.is_far_from_quadratic = design.problem.any(
      [](const Term& term) { return term.weight > 0 && term.hints.is_far_from_quadratic; });
  growth.area = design.domain.area;
  growth.spacing = design.domain.spacing;

  if (design.problem.rules().is_cap) growth.focusing_sphere = design.hint(&Hints::focusing_sphere);
  return plan;
}

}  // namespace bumpfit
