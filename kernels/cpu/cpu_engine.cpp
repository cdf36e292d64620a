#include "kernels/cpu/cpu_engine.hpp"

#include "kernels/cpu/decimated_evaluator.hpp"
#include "kernels/cpu/lattice_evaluator.hpp"
#include "kernels/cpu/mixture_evaluator.hpp"
#include "kernels/cpu/tree_evaluator.hpp"

namespace bumpfit {
namespace {

PassArgs args_of(TilePass pass, const Frames& frames, View<Moments<double>> moments) {
  return {pass,
          {frames.bumps.data(), frames.bumps.size()},
          frames.plane[0],
          {},
          {},
          moments,
          frames.leeway.tolerance};
}

}  // namespace

std::unique_ptr<Evaluator> evaluator_for(const FieldModel& model, FusedLoss fused) {
  if (std::vector<Component> mixture = mixture_for(model.shape); !mixture.empty())
    return std::make_unique<MixtureEvaluator>(model, fused, std::move(mixture));
  if (const auto lattice = lattice_for_levels(model))
    return std::make_unique<LatticeEvaluator>(model, fused, *lattice);
  return std::make_unique<TreeEvaluator>(model, fused);
}

CpuEngine::CpuEngine(HostExecutor&, const FieldModel& model, FusedLoss fused)
    : model_(model), fused_(fused), evaluator_(evaluator_for(model, fused)) {}

bool CpuEngine::needs_tile_order(const FieldModel& model) { return !lattice_for_levels(model); }

void CpuEngine::forward(const Frames& frames, View<float> displacement) {
  PassArgs args = args_of(TilePass::kForward, frames, {});
  args.displacement = displacement;
  evaluator_->run(args);
}

void CpuEngine::backward(const Frames& frames, View<const float> displacement_gradient,
                         const MomentViews& moments) {
  PassArgs args = args_of(TilePass::kBackward, frames, moments.bumps);
  args.displacement_gradient = displacement_gradient;
  moments.plane.set(0, evaluator_->run(args).plane);
}

void CpuEngine::fit(const Frames& frames, const MomentViews& moments, View<double> loss) {
  if (frames.leeway.may_decimate && !decimated_)
    decimated_ = decimated_evaluator_for(model_, fused_);
  Evaluator& evaluator = frames.leeway.may_decimate && *decimated_ ? **decimated_ : *evaluator_;
  const TileTotals totals = evaluator.run(args_of(TilePass::kFit, frames, moments.bumps));
  moments.plane.set(0, totals.plane);
  loss.set(0, totals.loss);
}

}  // namespace bumpfit
