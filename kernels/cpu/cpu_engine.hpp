// The tiled engine on the CPU, in whichever of its forms suits the model.
#pragma once

#include <memory>
#include <optional>

#include "core/base/host_executor.hpp"
#include "core/field/engine.hpp"
#include "core/field/tile_math.hpp"

namespace bumpfit {

/// One pass between the bumps and the vertices.
struct PassArgs {
  TilePass pass;
  std::span<const BumpFrame> bumps;
  PlaneFrame plane;
  View<float> displacement;                 ///< kForward writes it.
  View<const float> displacement_gradient;  ///< kBackward reads it.
  View<Moments<double>> moments;            ///< kBackward and kFit write them.
  double tolerance;
};

class Evaluator {
 public:
  virtual ~Evaluator() = default;
  virtual TileTotals run(const PassArgs& args) = 0;
};

/// Returns the fastest one for the model, which must outlive it.
std::unique_ptr<Evaluator> evaluator_for(const FieldModel& model, FusedLoss fused);

class CpuEngine {
 public:
  using Real = float;

  CpuEngine(HostExecutor& exec, const FieldModel& model, FusedLoss fused);

  /// Returns whether it is slow on this model unless the points are in tile_order.
  static bool needs_tile_order(const FieldModel& model);

  void resize(std::size_t) {}
  void forward(const Frames& frames, View<float> displacement);
  void backward(const Frames& frames, View<const float> displacement_gradient,
                const MomentViews& moments);
  void fit(const Frames& frames, const MomentViews& moments, View<double> loss);

 private:
  const FieldModel& model_;
  FusedLoss fused_;
  std::unique_ptr<Evaluator> evaluator_;
  /// It is made when it is first asked for, and is null if the model has none.
  std::optional<std::unique_ptr<Evaluator>> decimated_;
};

}  // namespace bumpfit
