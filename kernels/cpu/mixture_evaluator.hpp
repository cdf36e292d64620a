// A user's profile at the speed of Gaussians.
#pragma once

#include "core/field/lattice.hpp"
#include "kernels/cpu/cpu_engine.hpp"
#include "kernels/cpu/mixture.hpp"

namespace bumpfit {

/// Draws each bump as the Gaussians of its mixture. The wide ones go to coarse levels or patches,
/// so a long tail costs little, and the narrow ones that hold a cusp reach few vertices or none.
class MixtureEvaluator final : public Evaluator {
 public:
  MixtureEvaluator(const FieldModel& model, FusedLoss fused, std::vector<Component> mixture);

  TileTotals run(const PassArgs& args) override;

 private:
  [[nodiscard]] Index components_in_reach(const BumpFrame& frame) const;

  std::vector<Component> mixture_;
  FieldModel gaussians_;
  std::optional<Lattice> lattice_;
  std::unique_ptr<Evaluator> evaluator_;

  // Every pass renews the rest.
  std::vector<Index> first_;  ///< A bump's components start here in the next two.
  std::vector<BumpFrame> frames_;
  std::vector<Moments<double>> moments_;
};

}  // namespace bumpfit
