#include "kernels/cpu/tree_evaluator.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"

namespace bumpfit {

namespace {

/// Sampling a patch costs as much as a tile, so it cannot pay on a smaller branch.
constexpr std::size_t kFewestTilesOfAPatch = 4;
/// The tree is cut into about this many tasks, so that the threads stay evenly loaded.
constexpr std::size_t kTasks = 128;

std::size_t terms_over(const Box& box, Point sharpness, double share = 1) {
  return terms_for(share * std::max(box.size().x * sharpness.x, box.size().y * sharpness.y) / 2);
}

/// Returns the cost of a tile's patch, in units of the time that one bump takes on a tile.
double cost_of_terms(std::size_t terms) { return static_cast<double>(terms * terms) / 7; }

}  // namespace

TreeEvaluator::TreeEvaluator(const FieldModel& model, FusedLoss fused)
    : model_(model),
      fused_(fused),
      tree_(model.points),
      points_(model, tree_, fused.target),
      table_(converted<Cubic<float>>(model.shape.table)),
      kernel_(tile_kernel(model.shape.profile)),
      patches_(patch_kernels()),
      reach_(model.shape.reach()),
      tiles_per_task_(std::clamp<std::size_t>(tree_.tile_boxes().size() / kTasks, 2, 8)) {}

TileTotals TreeEvaluator::run(const PassArgs& args) {
  Branch root;
  visit(args, TileTree::kRoot, all_indices(args.bumps.size()), {}, root);
  if (args.pass == TilePass::kForward) return {};
  std::fill_n(args.moments.data(), args.moments.size(), Moments<double>{});
  for (std::size_t k = 0; k < root.bumps.size(); ++k)
    args.moments.set(root.bumps[k], root.moments[k]);
  return root.totals;
}

void TreeEvaluator::Branch::absorb(const Branch& part) {
  totals += part.totals;
  std::size_t own = 0;
  for (std::size_t k = 0; k < part.bumps.size(); ++k) {
    while (bumps[own] != part.bumps[k]) ++own;
    moments[own] += part.moments[k];
  }
}

void TreeEvaluator::visit(const PassArgs& args, std::size_t node, std::span<const Index> candidates,
                          const FarField& above, Branch& branch) const {
  const TileTree::Node& here = tree_.node(node);
  const bool descends = args.pass != TilePass::kBackward;
  const bool ascends = args.pass != TilePass::kForward;
  branch.bumps = bumps_reaching(here.box, candidates, args.bumps, reach_);
  branch.moments.resize(branch.bumps.size());
  Patch& patch = branch.far.patch;
  patch.box = here.box;
  if (above.patch.terms > 0) nest(above.patch, here.box, patch);
  branch.far.sharpness = above.sharpness;
  std::vector<Index> rest;
  const std::vector<TileBump> smooth = choose_smooth(args, here, branch, rest);
  if (above.patch.terms > 0 || !smooth.empty())
    patch.terms = terms_over(patch.box, branch.far.sharpness);
  if (descends && above.patch.terms > 0) patches_.inherit(above.patch, patch);
  if (descends && !smooth.empty()) run_samples(TilePass::kForward, smooth, patch);

  if (here.tiles <= std::min(tiles_per_task_, 2 * kFewestTilesOfAPatch - 1)) {
    run_tiles(args, here, rest, branch);
  } else {
    for (Index& place : rest) place = branch.bumps[place];
    std::array<Branch, 2> halves;
    const auto left = [&] { visit(args, TileTree::left(node), rest, branch.far, halves[0]); };
    const auto right = [&] { visit(args, tree_.right(node), rest, branch.far, halves[1]); };
    if (here.tiles > tiles_per_task_) {
      parallel_invoke(left, right);
    } else {
      left();
      right();
    }
    for (const Branch& half : halves) {
      if (ascends) branch.absorb(half);
      if (ascends && patch.terms > 0) patches_.inherit_adjoint(half.far.patch, patch);
    }
  }
  if (ascends && !smooth.empty()) run_samples(TilePass::kBackward, smooth, patch);
}

std::vector<TileBump> TreeEvaluator::choose_smooth(const PassArgs& args, const TileTree::Node& node,
                                                   Branch& branch, std::vector<Index>& rest) const {
  constexpr double kCostOfSampling = 3;  // It is in the unit of cost_of_terms().
  const PatchRule rule = PatchRule::of(model_.shape);
  const bool can_patch = rule.applies && node.tiles >= kFewestTilesOfAPatch;
  std::vector<TileBump> smooth;
  const Box box = branch.far.patch.box;

  Point sharpest;
  rest.reserve(branch.bumps.size());
  for (Index k = 0; can_patch && k < branch.bumps.size(); ++k) {
    const BumpFrame& frame = args.bumps[branch.bumps[k]];
    if (!rule.is_smooth(frame, box)) {
      rest.push_back(k);
    } else {
      const Point own = rule.squared_sharpness(frame, box);
      smooth.push_back(
          {localize<float>(frame, box.middle()), frame.elliptical, &branch.moments[k]});
      sharpest = {std::max(sharpest.x, own.x), std::max(sharpest.y, own.y)};
    }
  }
  sharpest = {std::max(std::sqrt(sharpest.x), branch.far.sharpness.x),
              std::max(std::sqrt(sharpest.y), branch.far.sharpness.y)};
  const auto tiles = static_cast<double>(node.tiles);
  const auto cost_at_tiles = [&](Point sharpness) {
    return sharpness == Point{}
               ? 0
               : tiles * cost_of_terms(terms_over(box, sharpness, 1 / std::sqrt(tiles)));
  };
  if (static_cast<double>(smooth.size()) * (tiles - 1) >
      kCostOfSampling + cost_at_tiles(sharpest) - cost_at_tiles(branch.far.sharpness)) {
    branch.far.sharpness = sharpest;
    return smooth;
  }
  rest = all_indices(branch.bumps.size());
  return {};
}

void TreeEvaluator::run_samples(TilePass pass, std::span<const TileBump> bumps,
                                Patch& patch) const {
  alignas(64) PatchMatrix x{};
  alignas(64) PatchMatrix y{};
  alignas(64) PatchMatrix values{};
  const auto& places = sample_places();
  for (std::size_t i = 0; i < kTileSize; ++i) {
    x[i] = static_cast<float>(patch.box.size().x / 2) * places[i % kMostTerms];
    y[i] = static_cast<float>(patch.box.size().y / 2) * places[i / kMostTerms];
  }
  if (pass == TilePass::kBackward) patches_.fit_samples_adjoint(patch, values.data());
  const TileWork work{pass, Reduce::kSum, {}, bumps, x.data(), y.data(), {}, values.data()};
  kernel_(work);
  if (pass == TilePass::kForward) patches_.fit_samples(values.data(), patch);
}

void TreeEvaluator::run_tiles(const PassArgs& args, const TileTree::Node& node,
                              std::span<const Index> places, Branch& branch) const {
  std::vector<Index> reaching(places.size());
  std::vector<TileBump> near;
  near.reserve(places.size());
  for (std::size_t tile = node.first_tile; tile < node.first_tile + node.tiles; ++tile) {
    const Box box = tree_.tile_boxes()[tile];
    // They are counted without a branch, which could not be predicted.
    std::size_t count = 0;
    for (const Index place : places) {
      reaching[count] = place;
      count += may_reach(args.bumps[branch.bumps[place]], box, reach_) ? 1 : 0;
    }
    near.clear();
    for (const Index place : std::span(reaching).first(count)) {
      const BumpFrame& frame = args.bumps[branch.bumps[place]];
      near.push_back(
          {localize<float>(frame, box.middle()), frame.elliptical, &branch.moments[place]});
    }
    branch.totals += run_tile(args, tile, near, branch.far);
  }
}

TileTotals TreeEvaluator::run_tile(const PassArgs& args, std::size_t tile,
                                   std::span<const TileBump> bumps, FarField& above) const {
  const Point origin = tree_.tile_boxes()[tile].middle();
  const std::size_t first = tile * kTileSize;
  const std::size_t count = std::min(kTileSize, model_.points.size() - first);
  alignas(64) std::array<float, kTileSize> values{};

  TileWork work{.pass = args.pass,
                .reduce = model_.shape.reduce,
                .table = view_of(table_),
                .bumps = bumps,
                .x = &points_.x[first],
                .y = &points_.y[first],
                .plane = localize(args.plane, origin),
                .values = values.data()};
  if (args.pass == TilePass::kFit) {
    work.target = &points_.target[first];
    work.mask = &points_.mask[first];
    work.penalty = fused_.target->penalty;
    work.weight = fused_.weight;
  } else if (args.pass == TilePass::kBackward) {
    std::copy_n(args.displacement_gradient.slice(first, count).data(), count, values.begin());
  }

  std::optional<Patch> patch;
  if (above.patch.terms > 0) {
    nest(above.patch, tree_.tile_boxes()[tile], patch.emplace());
    patch->terms = terms_over(patch->box, above.sharpness);
  }
  if (patch && args.pass != TilePass::kBackward) {
    patches_.inherit(above.patch, *patch);
    patches_.evaluate(*patch, {origin, work.x, work.y}, values.data());
  }
  const VertexSums<float> sums = kernel_(work);
  if (patch && args.pass != TilePass::kForward) {
    patches_.evaluate_adjoint({origin, work.x, work.y}, values.data(), *patch);
    patches_.inherit_adjoint(*patch, above.patch);
  }
  if (args.pass == TilePass::kForward) {
    std::copy_n(values.begin(), count, args.displacement.slice(first, count).data());
  }
  return totals_of(sums, origin, work.penalty.share);
}

}  // namespace bumpfit
