#include "core/job/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/growth/layout.hpp"
#include "core/job/lenslets.hpp"
#include "core/job/workload.hpp"
#include "core/scene/light_path.hpp"
#include "core/support/memory.hpp"

namespace bumpfit {
namespace {

constexpr int kUsualSteps = 2000;
constexpr int kPictureSteps = 600;
constexpr double kBytesPerBump = 1000;
constexpr Range kGrowingSteps{1600, 12000};
/// About a second of two cores. A job that takes less gets more steps, for more exchanges.
constexpr double kCheapPairs = 3e9;

void settle_growth(Config& config, const Problem& problem) {
  GrowConfig& grow = *config.grow;
  const auto fail = [&](const std::string& message) { throw InputError(config.file, message); };
  if (grow.count < config.bumps.size()) {
    fail(fmt::format("grow.count: is the total, but {} is fewer than the {} bumps given; raise it",
                     grow.count, config.bumps.size()));
  }
  if (config.field.focal_length && grow.layout == Layout::kAdaptive &&
      grow.count > config.bumps.size()) {
    fail(R"(field.focal_length: needs an even array; add "layout": "hex" or "poisson" to grow)");
  }
  const bool has_two_radii = config.field.radius && config.field.radius->elliptical;
  if (has_two_radii && grow.elliptical == false) {
    fail(R"(grow.shape: is "round", but field.radius is a pair; change one of them)");
  }
  grow.elliptical = grow.elliptical.value_or(has_two_radii);
  if (problem.rules().is_cap && *grow.elliptical) {
    fail(R"(grow.shape: a spherical cap is round; use "round", and one radius)");
  }
  if (problem.rules().is_cap && config.field.radius &&
      std::abs(config.field.amplitude.value_or(0)) > config.field.radius->u) {
    fail(
        "field.amplitude: a spherical cap is at most a hemisphere, so this cannot exceed "
        "field.radius");
  }
}

void add_layout(Job& job, Layout layout) {
  Config& config = job.config;
  const Point origin = job.problem.scales.origin;
  const Bounds& bounds = job.problem.bounds;
  const auto bounded = [&](Point p) {
    return Point{bounds.x.clamp(p.x + origin.x), bounds.y.clamp(p.y + origin.y)};
  };
  const Box extent = bounding_box(job.problem.points);
  std::vector<Point> taken;
  taken.reserve(config.bumps.size());
  for (const BumpConfig& bump : config.bumps) taken.push_back(bump.center - origin);
  for (const Point site :
       lay_out(layout, config.grow->count - taken.size(), job.problem.points, job.surface.spacing,
               {bounded(extent.low) - origin, bounded(extent.high) - origin}, taken,
               config.optimizer.seed)) {
    config.bumps.emplace_back().center = bounded(site);
    config.bumps.back().is_elliptical = *config.grow->elliptical;
  }
}

/// A height loss weighs every vertex with a target alike; the others weigh area.
std::vector<double> shares_of_points(const Job& job) {
  const std::vector<Point>& points = job.problem.points;
  std::vector<double> shares(points.size());
  if (const HeightLoss* loss = job.problem.leading_height_loss()) {
    shares = loss->counts;
    // Other losses see the vertices that have no target.
    if (job.config.has_pictures()) std::ranges::fill(shares, 1);
  } else {
    for (const Triangle& t : job.surface.triangles) {
      const double area = std::abs(twice_area(points, t));
      for (const Index corner : t) shares[corner] += area;
    }
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace

void settle_plan(Job& job, Purpose purpose, Notes& notes) {
  Config& config = job.config;
  if (purpose == Purpose::kApply) {
    if (config.grow && config.grow->count > config.bumps.size()) {
      notes.remarks.emplace_back("grow: apply adds no bumps; optimize does");
    }
    return;
  }
  int steps = kUsualSteps;
  if (config.grow) {
    GrowConfig& grow = *config.grow;
    settle_growth(config, job.problem);
    if (grow.until_rmse && job.problem.leading_height_loss() == nullptr) {
      throw InputError(config.file,
                       "grow.until_rmse: needs a height loss; add one, or remove this");
    }
    const std::size_t most = std::max(job.problem.points.size(), config.bumps.size());
    require_memory(kBytesPerBump * static_cast<double>(std::min(grow.count, most)),
                   config.file.string() + ": grow.count");
    if (grow.count > most) {
      notes.warnings.push_back(fmt::format(
          "grow.count: {} is more than the mesh has moving vertices, so growth stops at {}",
          grow.count, most));
      grow.count = most;
    }
    if (grow.layout != Layout::kAdaptive || purpose == Purpose::kProbe) {
      add_layout(job, grow.layout == Layout::kAdaptive ? Layout::kPoisson : grow.layout);
    } else if (grow.count > config.bumps.size()) {
      const double pairs = kPairsPerGrownVertex * static_cast<double>(job.problem.points.size());
      steps = static_cast<int>(kGrowingSteps.clamp(kCheapPairs / pairs)) / 100 * 100;
    }
  }
  OptimizerConfig& optimizer = config.optimizer;
  if (config.has_pictures()) steps = kPictureSteps;
  optimizer.steps = optimizer.steps.value_or(steps);
  // The creases of max and min stall a method that trusts its curvatures.
  optimizer.polish = optimizer.polish.value_or(config.grow && config.field.reduce == Reduce::kSum);
}

SolverOptions solver_options(const Job& job) {
  const Config& config = job.config;
  SolverOptions options;
  options.learning_rate = config.optimizer.learning_rate;
  options.steps = config.optimizer.steps.value_or(0);
  options.polish = config.optimizer.polish.value_or(false);
  if (const CausticScene* scene = lenslet_scene(job)) {
    for (const Spot& spot : scene->spots)
      options.sites.push_back(origin_of(*scene, spot.place, job.start.plane.tilt));
    std::erase_if(options.sites, [](Point site) { return !is_finite(site.x + site.y); });
  }
  if (!config.grow || config.grow->count <= job.start.bumps.size()) return options;
  GrowthRules& growth = options.growth.emplace();
  growth.count = config.grow->count;
  growth.until_rmse = config.grow->until_rmse;
  growth.plateau = config.grow->plateau;
  growth.seed = config.optimizer.seed;
  growth.elliptical = config.grow->elliptical.value_or(false);
  growth.fixed = config.field.fixed;
  growth.amplitude = config.field.amplitude;
  if (config.field.radius) growth.radii = Point{config.field.radius->u, config.field.radius->v};
  growth.shares = shares_of_points(job);
  growth.area = job.surface.area;
  growth.spacing = job.surface.spacing;
  return options;
}

}  // namespace bumpfit
