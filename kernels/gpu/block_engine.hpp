// The tiled engine on a GPU.
#pragma once

#include <optional>

#include "core/field/tile_points.hpp"
#include "kernels/gpu/patches.hpp"

namespace bumpfit {

/// Block 0 sums the tiles' totals. The others take the bumps' moments out of their exact sums, and
/// clear those for the next step.
struct CollectKernel {
  static constexpr int kThreads = 128;
  View<ExactSum> sums;
  View<const TileTotals> totals;
  MomentViews moments;
  View<double> loss;  ///< It may be empty.

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    if (block.index() > 0) {
      return block.each([&](int lane) { collect_bump((block.index() - 1) * kThreads + lane); });
    }
    const auto parts = block.map([&](int lane) {
      TileTotals part;
      for (std::size_t i = lane; i < totals.size(); i += kThreads) part += totals[i];
      return part;
    });
    with_block_sum(block, parts, [&](const TileTotals& total) {
      moments.plane.set(0, total.plane);
      if (loss.size() > 0) loss.set(0, total.loss);
    });
  }

  BUMPFIT_DEVICE void collect_bump(std::size_t bump) const {
    if (bump >= moments.bumps.size()) return;
    const View<ExactSum> own = sums.slice(bump * kMomentCount, kMomentCount);
    moments.bumps.set(bump, {own[0].total(), own[1].total(), own[2].total(), own[3].total(),
                             own[4].total(), own[5].total(), own[6].total()});
    for (std::size_t k = 0; k < kMomentCount; ++k) own.set(k, {});
  }
};

/// Every tile gets a block, however few the bumps. Blocks meet only in integer atomics, so results
/// do not depend on the order in which they run, and no pair is stored.
template <class Exec>
class BlockEngine {
 public:
  using Real = float;

  BlockEngine(Exec& exec, const FieldModel& model, FusedLoss fused, const CullLimits& limits = {})
      : exec_(exec),
        model_(model),
        fused_(fused),
        limits_(limits),
        tree_(model.points),
        table_(upload(exec, converted<Cubic<float>>(model.shape.table))),
        totals_(allocate<TileTotals>(exec, tree_.tile_boxes().size())) {
    const TilePoints points(model, tree_, fused.target);
    x_ = upload(exec, points.x);
    y_ = upload(exec, points.y);
    target_ = upload(exec, points.target);
    mask_ = upload(exec, points.mask);
  }

  static bool needs_tile_order(const FieldModel&) { return true; }

  void resize(std::size_t bumps) {
    if (!room_ || bumps > *room_) {
      const std::size_t room = max_of(bumps, model_.room_for_bumps * model_.rules().copies());
      room_ = std::nullopt;  // This stays if an allocation fails.
      const CullPlan plan = plan_culling(tree_, room, limits_);
      culler_ = Culler<Exec>(exec_, plan, room);
      patches_.reset();
      if (rule().applies && !plan.branches.empty()) patches_.emplace(exec_, plan, rule());
      sums_ = allocate<ExactSum>(exec_, room * kMomentCount);
      exec_.fill(sums_.view(), ExactSum{});
      room_ = room;
    }
    culler_.set_count(exec_, bumps);
  }

  void forward(const Frames& frames, View<float> displacement) {
    TileLaunch launch = launch_of(TilePass::kForward, frames);
    launch.displacement = displacement;
    run_tiles(launch);
  }

  void backward(const Frames& frames, View<const float> displacement_gradient,
                const MomentViews& moments) {
    TileLaunch launch = launch_of(TilePass::kBackward, frames);
    launch.displacement_gradient = displacement_gradient;
    run_tiles(launch);
    collect(moments, {});
  }

  void fit(const Frames& frames, const MomentViews& moments, View<double> loss) {
    TileLaunch launch = launch_of(TilePass::kFit, frames);
    launch.target = target_.view();
    launch.mask = mask_.view();
    launch.penalty = fused_.target->penalty;
    launch.weight = fused_.weight;
    run_tiles(launch);
    collect(moments, loss);
  }

 private:
  [[nodiscard]] PatchRule rule() const { return PatchRule::of(model_.shape); }

  TileLaunch launch_of(TilePass pass, const Frames& frames) {
    TileLaunch launch{};
    launch.pass = pass;
    launch.sign = reduce_sign(model_.shape.reduce);
    launch.table = table_.view();
    launch.tiles = culler_.tiles();
    launch.lists = culler_.lists();
    launch.frames = frames;
    launch.x = x_.view();
    launch.y = y_.view();
    launch.moments = sums_.view();
    launch.totals = totals_.view();
    return launch;
  }

  void run_tiles(const TileLaunch& launch) {
    if (!launch.frames.are_unchanged)
      culler_.cull(exec_, launch.frames.bumps, model_.shape.reach(), rule());
    if (!patches_) return launch_tiles(launch);
    patches_->surround(exec_, launch, culler_.has_patch(),
                       [this](const TileLaunch& part) { launch_tiles(part); });
  }

  void launch_tiles(const TileLaunch& launch) {
    Profiles::visit(model_.shape.profile, [&]<class Profile>(Profile) {
      if (model_.shape.reduce == Reduce::kSum) {
        exec_.launch(launch.tiles.size(), TileBlockKernel<Profile, false>{launch});
      } else {
        exec_.launch(launch.tiles.size(), TileBlockKernel<Profile, true>{launch});
      }
    });
  }

  void collect(const MomentViews& moments, View<double> loss) {
    exec_.launch(1 + divide_up(moments.bumps.size(), CollectKernel::kThreads),
                 CollectKernel{sums_.view(), totals_.view(), moments, loss});
  }

  Exec& exec_;
  const FieldModel& model_;
  FusedLoss fused_;
  CullLimits limits_;
  TileTree tree_;
  std::optional<std::size_t> room_;  ///< The culler and the sums serve up to this many bumps.
  Culler<Exec> culler_;
  std::optional<Patches<Exec>> patches_;
  Buffer<Exec, Cubic<float>> table_;
  Buffer<Exec, float> x_, y_, target_, mask_;
  Buffer<Exec, ExactSum> sums_;
  Buffer<Exec, TileTotals> totals_;
};

}  // namespace bumpfit
