#include "kernels/cpu/cpu_engine.hpp"

#include "kernels/cpu/lattice_sweeper.hpp"
#include "kernels/cpu/tree_sweeper.hpp"

namespace bumpfit {
namespace {

std::unique_ptr<Sweeper> sweeper_for(const FieldModel& model, FusedLoss fused) {
  if (model.shape.profile == kProfileId<Gaussian> && model.shape.reduce == Reduce::kSum) {
    if (const auto lattice = lattice_of(model.points))
      return std::make_unique<LatticeSweeper>(model, fused, *lattice);
  }
  return std::make_unique<TreeSweeper>(model, fused);
}

Sweep sweep_of(TilePass pass, const Frames& frames, View<Moments<double>> moments) {
  return {pass, {frames.bumps.data(), frames.bumps.size()}, frames.plane[0], {}, {}, moments};
}

}  // namespace

CpuEngine::CpuEngine(HostExecutor&, const FieldModel& model, FusedLoss fused)
    : sweeper_(sweeper_for(model, fused)) {}

void CpuEngine::forward(const Frames& frames, View<float> rise) {
  Sweep sweep = sweep_of(TilePass::kForward, frames, {});
  sweep.rise = rise;
  sweeper_->run(sweep);
}

void CpuEngine::backward(const Frames& frames, View<const float> rise_gradient,
                         const MomentViews& moments) {
  Sweep sweep = sweep_of(TilePass::kBackward, frames, moments.bumps);
  sweep.rise_gradient = rise_gradient;
  moments.plane.set(0, sweeper_->run(sweep).plane);
}

void CpuEngine::fit(const Frames& frames, const MomentViews& moments, View<double> loss) {
  const TileTotals totals = sweeper_->run(sweep_of(TilePass::kFit, frames, moments.bumps));
  moments.plane.set(0, totals.plane);
  loss.set(0, totals.loss);
}

}  // namespace bumpfit
