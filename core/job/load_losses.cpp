#include "core/job/load_losses.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "core/job/load_scenes.hpp"
#include "core/job/optics.hpp"
#include "core/scene/limits.hpp"

namespace bumpfit {
namespace {

/// A share of the mesh's longer side. It is the height scale where no target gives one.
constexpr double kSmallShare = 0.01;
constexpr double kDefaultHuberDelta = 0.1;  // target deviations

struct Spread {
  std::size_t count = 0;
  double mean = 0;
  double squares = 0;

  void add(double value) {
    const double step = value - mean;
    mean += step / static_cast<double>(++count);
    squares += step * (value - mean);
  }
  /// 0 if the values differ only by rounding.
  [[nodiscard]] double deviation() const {
    const double result = std::sqrt(squares / static_cast<double>(count));
    return result <= 1e-12 * std::abs(mean) ? 0 : result;
  }
};

/// A height target, as the field would have to be to meet it.
struct Goal {
  std::vector<double> heights;
  std::vector<double> weights;
  Spread spread;
  double deviation = 0;  ///< of the target itself, never 0
};

Goal sample_goal(const Job& job, const Target& target, std::size_t index, Notes& notes) {
  const HeightLossConfig& loss = *job.config.losses[index].height();
  std::vector<Point> points;
  points.reserve(job.surface.vertices.size());
  for (const Index vertex : job.surface.vertices) {
    points.push_back(plane_point(job.mesh.positions[vertex], job.surface.up));
  }
  Goal goal{sample_target(target, loss, points, job.surface.box, job.surface.up, notes),
            loss.mask ? sample_mask(target, loss, points, job.surface.box, notes)
                      : std::vector(points.size(), 1.0),
            {}};
  Spread absolute;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (std::isnan(goal.heights[i])) goal.weights[i] = 0;
    if (goal.weights[i] == 0) continue;
    absolute.add(goal.heights[i]);
    goal.spread.add(goal.heights[i] -= job.surface.base[i]);
  }
  if (absolute.count == 0) {
    throw InputError(
        job.config.file,
        fmt::format("losses.{}.target: {} has no value at any moving vertex; check that it "
                    "lies over the mesh, and \"spacing\", \"origin\", \"nodata\" and \"mask\"",
                    index, loss.target.string()));
  }
  if (!is_finite(absolute.squares + goal.spread.squares)) {
    throw InputError(loss.target,
                     R"(its heights are too large to square; check "scale" and "nodata")");
  }
  if (absolute.count < points.size()) {
    notes.remarks.push_back(fmt::format("{}: no value at {} of {} vertices, which take no part",
                                        loss.target.string(), points.size() - absolute.count,
                                        points.size()));
  }
  goal.deviation = absolute.deviation();
  if (goal.deviation == 0) goal.deviation = goal.spread.deviation();
  if (goal.deviation == 0) goal.deviation = kSmallShare * job.problem.scales.length;
  return goal;
}

struct Builder {
  Job& job;
  std::size_t index;
  Goal& goal;
  const LitSurface& lit;
  Notes& notes;

  HeightLoss operator()(const HeightLossConfig& config) const {
    const Scales& scales = job.problem.scales;
    HeightLoss loss;
    loss.penalty = {config.norm, config.delta ? *config.delta / goal.deviation : kDefaultHuberDelta,
                    scales.height / goal.deviation,
                    1 / std::accumulate(goal.weights.begin(), goal.weights.end(), 0.0)};
    loss.goal = std::move(goal.heights);
    loss.counts = std::move(goal.weights);
    for (std::size_t i = 0; i < loss.goal.size(); ++i)
      loss.goal[i] = loss.counts[i] == 0 ? 0 : (loss.goal[i] - scales.datum) / scales.height;
    return loss;
  }

  CausticLoss operator()(const CausticLossConfig& config) const {
    const auto& scene =
        job.scenes[index].emplace<CausticScene>(load_scene(job, index, config, lit, notes));
    CausticLoss loss = make_caustic_loss(scene, lit, clearance_of(job, scene));
    loss.has_foci = job.problem.rules().is_cap && job.problem.shape.reduce != Reduce::kSum;
    if (loss.rays.empty())
      fail_loss(job, index, ".light",
                "is so oblique that none of it passes from the underside to the top");
    return loss;
  }

  decltype(Loss::term) operator()(const LimitConfig& limit) const {
    if (limit.kind == LimitKind::kSpacing) return SpacingLoss{limit.bound};
    if (limit.kind == LimitKind::kDepth) return make_depth_limit(lit, limit.bound);
    if (lit.triangles.empty())
      fail_loss(job, index, "", "this limit needs a mesh with faces, not a point cloud");
    if (limit.kind == LimitKind::kSlope) return make_slope_limit(lit, limit.bound);
    auto loss = make_tool_limit(lit, limit.bound);
    if (loss.gauges.empty())
      fail_loss(job, index, "", R"(the mesh is too coarse to have a curvature; use "refine")");
    return loss;
  }

  ReliefLoss operator()(const ReliefLossConfig& config) const {
    ReliefLoss loss = make_relief_loss(
        job.scenes[index].emplace<ReliefScene>(load_scene(job, index, config, lit, notes)), lit);
    if (loss.facets.empty())
      fail_loss(job, index, "", R"(the picture lies beside the mesh; check "center" and "size")");
    return loss;
  }

  template <class Settings>
  decltype(Loss::term) operator()(const Settings& settings) const {
    try {
      return settings.make(
          {job.problem.points, job.surface.base, job.surface.triangles, job.problem.scales});
    } catch (const std::invalid_argument& error) {
      fail_loss(job, index, "", error.what());
    }
  }
};

}  // namespace

void load_losses(Job& job, std::span<const Target> targets, Notes& notes) {
  const std::vector<LossConfig>& configs = job.config.losses;
  Scales& scales = job.problem.scales;
  scales.datum = job.config.field.offset.value_or(0);
  scales.height = kSmallShare * scales.length;
  std::vector<Goal> goals(configs.size());
  bool has_scale = false;
  for (std::size_t i = 0; i < configs.size(); ++i) {
    if (configs[i].height() == nullptr) continue;
    goals[i] = sample_goal(job, targets[i], i, notes);
    if (has_scale || configs[i].weight == 0) continue;
    scales.datum = goals[i].spread.mean;
    scales.height = goals[i].deviation;
    has_scale = true;
  }
  const LitSurface lit =
      job.config.has_pictures() || job.config.has_limits() ? lit_surface(job) : LitSurface{};
  job.scenes.resize(configs.size());
  for (std::size_t i = 0; i < configs.size(); ++i) {
    job.problem.losses.push_back(std::visit(
        [&](const auto& term) {
          return Loss{Builder{job, i, goals[i], lit, notes}(term), configs[i].weight};
        },
        configs[i].term));
  }
}

}  // namespace bumpfit
