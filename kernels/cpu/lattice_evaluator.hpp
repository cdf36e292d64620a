// A sum of Gaussians, or of bumps with the user's profile, over points of a lattice.
#pragma once

#include <vector>

#include "core/base/groups.hpp"
#include "kernels/cpu/cpu_engine.hpp"
#include "kernels/cpu/level_kernels.hpp"

namespace bumpfit {

/// Each bump is evaluated on the coarsest level that resolves it, and each level is interpolated
/// into the next finer one, so that a wide bump costs as much as a narrow one. Forward, a thread
/// owns a block of nodes and adds its bumps in their order. Backward, it owns a bump. So the thread
/// count changes no bit.
class LatticeEvaluator final : public Evaluator {
 public:
  LatticeEvaluator(const FieldModel& model, FusedLoss fused, const Lattice& lattice);

  TileTotals run(const PassArgs& args) override;

 private:
  static constexpr Index kNoPoint = ~Index{0};

  /// A level's part of `blocks_`, row by row.
  struct Tiling {
    std::size_t first, across;
    int column_shift;  ///< A block is 2 to this power wide.

    [[nodiscard]] std::size_t block_at(Site node) const {
      return first + node.y / kMostWindowRows * across + (node.x >> column_shift);
    }
  };

  struct Block {
    std::size_t level;
    Window window;
    // Only the finest level has the rest, which run row by row.
    std::vector<Index> points;
    /// These are the fused loss's. A mask of all 1 is left empty.
    std::vector<float> target, mask;
  };

  void cut_into_blocks();
  void attach_points();
  void place_bumps(const PassArgs& args);
  void list_bumps();
  void splat(std::size_t block, bool clears) const;
  void raise_coarse_levels() const;
  [[nodiscard]] TileTotals run_finest(const PassArgs& args, std::size_t number) const;
  void pull_back(View<Moments<double>> moments) const;

  const FieldModel& model_;
  FusedLoss fused_;
  /// Gaussians have neither of these two.
  std::vector<Cubic<float>> table_;
  std::optional<TableSampler> sampler_;
  StripKernels strips_ = strip_kernels();
  LevelKernels kernels_ = level_kernels();
  std::vector<Level> levels_;
  std::vector<Tiling> tilings_;  ///< There is one for each level, and one to mark the end.
  std::vector<Block> blocks_;

  // Every pass renews the rest.
  std::vector<Stamp> stamps_;
  std::size_t used_levels_ = 0;
  Groups reaching_;          ///< It lists the bumps that reach each block.
  std::vector<Index> near_;  ///< It lists each of those bumps once, with neighbours together.
};

}  // namespace bumpfit
