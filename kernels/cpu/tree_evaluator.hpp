// Any profile and reduction over any points.
#pragma once

#include <span>
#include <vector>

#include "core/field/tile_points.hpp"
#include "kernels/cpu/cpu_engine.hpp"
#include "kernels/cpu/patch.hpp"
#include "kernels/cpu/tile_kernel.hpp"

namespace bumpfit {

/// Walks down the tile tree, dropping the bumps that cannot reach a branch, and sums the moments
/// on the way back up. The tree fixes the order of every sum, so the thread count changes no bit,
/// and memory stays linear in the bumps even when nothing can be dropped.
///
/// Under `sum`, a bump that is smooth across a branch goes no further: it is evaluated at 256
/// samples there and joins a Patch, which is handed down instead. A wide bump then costs as much as
/// a narrow one.
class TreeEvaluator final : public Evaluator {
 public:
  TreeEvaluator(const FieldModel& model, FusedLoss fused);

  TileTotals run(const PassArgs& args) override;

 private:
  /// A patch, and along each axis the inverse of the narrowest standard deviation in it.
  struct FarField {
    Patch patch;
    Point sharpness;
  };

  /// What a branch adds up to.
  struct Branch {
    std::vector<Index> bumps;  ///< They are in rising order.
    std::vector<Moments<double>> moments;
    TileTotals totals;
    FarField far;

    void absorb(const Branch& part);
  };

  void visit(const PassArgs& args, std::size_t node, std::span<const Index> candidates,
             const FarField& above, Branch& branch) const;
  /// Returns the bumps that join the branch's patch, and leaves the places of the others in `rest`.
  std::vector<TileBump> choose_smooth(const PassArgs& args, const TileTree::Node& node,
                                      Branch& branch, std::vector<Index>& rest) const;
  void run_samples(TilePass pass, std::span<const TileBump> bumps, Patch& patch) const;
  void run_tiles(const PassArgs& args, const TileTree::Node& node, std::span<const Index> places,
                 Branch& branch) const;
  [[nodiscard]] TileTotals run_tile(const PassArgs& args, std::size_t tile,
                                    std::span<const TileBump> bumps, FarField& above) const;

  const FieldModel& model_;
  FusedLoss fused_;
  TileTree tree_;
  TilePoints points_;
  std::vector<Cubic<float>> table_;
  TileKernel kernel_;
  PatchKernels patches_;
  double reach_;
  std::size_t tiles_per_task_;
};

}  // namespace bumpfit
