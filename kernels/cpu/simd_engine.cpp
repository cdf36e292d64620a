#include "kernels/cpu/simd_engine.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <array>

namespace bumpfit {

SimdEngine::SimdEngine(HostExecutor&, const Problem& problem)
    : problem_(problem),
      tree_(problem.points),
      points_(problem, tree_),
      table_(converted<Cubic<float>>(problem.shape.table)),
      kernel_(tile_kernel(problem.shape.profile)),
      reach_(problem.shape.reach()),
      tiles_per_task_(std::clamp<std::size_t>(tree_.tile_boxes().size() / 128, 2, 8)) {}

void SimdEngine::forward(const Frames& frames, View<float> rise) {
  Walk walk = walk_of(TilePass::kForward, frames);
  walk.rise = rise;
  std::ignore = visit(walk, TileTree::kRoot, all_bumps_);
}

void SimdEngine::backward(const Frames& frames, View<const float> rise_gradient,
                          const MomentViews& moments) {
  Walk walk = walk_of(TilePass::kBackward, frames);
  walk.rise_gradient = rise_gradient;
  differentiate(walk, moments);
}

void SimdEngine::fit(const Frames& frames, const MomentViews& moments, View<double> loss) {
  loss.set(0, differentiate(walk_of(TilePass::kFit, frames), moments).loss);
}

SimdEngine::Walk SimdEngine::walk_of(TilePass pass, const Frames& frames) {
  return {pass, {frames.bumps.data(), frames.bumps.size()}, frames.plane[0], {}, {}};
}

TileTotals SimdEngine::differentiate(const Walk& walk, const MomentViews& moments) const {
  const Branch root = visit(walk, TileTree::kRoot, all_bumps_);
  std::fill_n(moments.bumps.data(), moments.bumps.size(), Moments<double>{});
  for (std::size_t k = 0; k < root.bumps.size(); ++k) {
    moments.bumps.set(root.bumps[k], root.moments[k]);
  }
  moments.plane.set(0, root.totals.plane);
  return root.totals;
}

void SimdEngine::Branch::absorb(const Branch& part) {
  totals += part.totals;
  std::size_t own = 0;
  for (std::size_t k = 0; k < part.bumps.size(); ++k) {
    while (bumps[own] != part.bumps[k]) ++own;
    moments[own] += part.moments[k];
  }
}

SimdEngine::Branch SimdEngine::visit(const Walk& walk, std::size_t node,
                                     std::span<const Index> candidates) const {
  const TileTree::Node& here = tree_.node(node);
  Branch branch{bumps_reaching(here.box, candidates, walk.bumps, reach_), {}, {}};
  if (here.tiles > tiles_per_task_) {
    Branch left;
    Branch right;
    tbb::parallel_invoke([&] { left = visit(walk, TileTree::left(node), branch.bumps); },
                         [&] { right = visit(walk, tree_.right(node), branch.bumps); });
    branch.moments.resize(branch.bumps.size());
    branch.absorb(left);
    branch.absorb(right);
    return branch;
  }

  branch.moments.resize(branch.bumps.size());
  std::vector<TileBump> near;
  near.reserve(branch.bumps.size());
  for (std::size_t tile = here.first_tile; tile < here.first_tile + here.tiles; ++tile) {
    const Box& box = tree_.tile_boxes()[tile];
    near.clear();
    for (std::size_t k = 0; k < branch.bumps.size(); ++k) {
      const BumpFrame& frame = walk.bumps[branch.bumps[k]];
      if (!may_reach(frame, box, reach_)) continue;
      near.push_back({localize<float>(frame, box.middle()), frame.elliptical, &branch.moments[k]});
    }
    branch.totals += run_tile(walk, tile, near);
  }
  return branch;
}

TileTotals SimdEngine::run_tile(const Walk& walk, std::size_t tile,
                                std::span<const TileBump> bumps) const {
  const Point origin = tree_.tile_boxes()[tile].middle();
  const std::size_t first = tile * kTileSize;
  const std::size_t count = std::min(kTileSize, problem_.points.size() - first);
  std::array<float, kTileSize> values{};

  TileWork work{};
  work.pass = walk.pass;
  work.reduce = problem_.shape.reduce;
  work.table = {table_.data(), table_.size()};
  work.bumps = bumps;
  work.x = &points_.x[first];
  work.y = &points_.y[first];
  work.plane = localize(walk.plane, origin);
  work.values = values.data();
  if (walk.pass == TilePass::kFit) {
    work.goal = &points_.goal[first];
    work.counts = &points_.counts[first];
    work.penalty = problem_.losses[0].height()->penalty;
    work.weight = problem_.losses[0].weight;
  } else if (walk.pass == TilePass::kBackward) {
    std::copy_n(walk.rise_gradient.slice(first, count).data(), count, values.begin());
  }

  const VertexSums<float> sums = kernel_(work);
  if (walk.pass == TilePass::kForward) {
    std::copy_n(values.begin(), count, walk.rise.slice(first, count).data());
  }
  return totals_of(sums, origin, work.penalty.share);
}

}  // namespace bumpfit
