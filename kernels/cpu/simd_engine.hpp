// The tiled engine on the CPU.
#pragma once

#include <span>
#include <vector>

#include "core/engine/engine_io.hpp"
#include "core/engine/tile_points.hpp"
#include "core/exec/host_executor.hpp"
#include "kernels/cpu/tile_kernel.hpp"

namespace bumpfit {

/// Walks down the tile tree, dropping the bumps that cannot reach a branch, and sums the moments
/// on the way back up. The tree fixes the order of every sum, so the thread count changes no bit,
/// and memory stays linear in the bumps even when nothing can be dropped.
class SimdEngine {
 public:
  using Real = float;

  SimdEngine(HostExecutor& exec, const Problem& problem);

  void resize(std::size_t bumps) { all_bumps_ = all_indices(bumps); }
  void forward(const Frames& frames, View<float> rise);
  void backward(const Frames& frames, View<const float> rise_gradient, const MomentViews& moments);
  void fit(const Frames& frames, const MomentViews& moments, View<double> loss);

 private:
  struct Walk {
    TilePass pass;
    std::span<const BumpFrame> bumps;
    PlaneFrame plane;
    View<float> rise;
    View<const float> rise_gradient;
  };

  /// What a branch adds up to.
  struct Branch {
    std::vector<Index> bumps;  ///< ascending
    std::vector<Moments<double>> moments;
    TileTotals totals;

    void absorb(const Branch& part);
  };

  static Walk walk_of(TilePass pass, const Frames& frames);
  // NOLINTNEXTLINE(modernize-use-nodiscard): backward() has no use for the loss
  TileTotals differentiate(const Walk& walk, const MomentViews& moments) const;
  [[nodiscard]] Branch visit(const Walk& walk, std::size_t node,
                             std::span<const Index> candidates) const;
  [[nodiscard]] TileTotals run_tile(const Walk& walk, std::size_t tile,
                                    std::span<const TileBump> bumps) const;

  const Problem& problem_;
  TileTree tree_;
  TilePoints points_;
  std::vector<Cubic<float>> table_;
  TileKernel kernel_;
  double reach_;
  std::size_t tiles_per_task_;
  std::vector<Index> all_bumps_;
};

}  // namespace bumpfit
