// What an engine reads and writes. An engine evaluates the vertex-center pairs, and has
//   Real                                   the type of a displacement
//   Engine(exec, model, fused_loss)
//   resize(bump_count)
//   forward(frames, displacement)
//   backward(frames, displacement_gradient, moments)
// A tiled engine also does forward, the fused loss and backward in a single pass:
//   fit(frames, moments, loss_value)
// and says by needs_tile_order(model) whether the order of the points matters to its speed.
#pragma once

#include "core/base/view.hpp"
#include "core/field/field.hpp"
#include "core/field/frame.hpp"
#include "core/field/height_target.hpp"

namespace bumpfit {

/// `target` is null if there is no such loss.
struct FusedLoss {
  const HeightTarget* target = nullptr;
  double weight = 1;
};

/// What an engine may give up, if that is faster.
struct Leeway {
  double tolerance = 0;       ///< Each bump may be drawn with an error of this displacement.
  bool may_decimate = false;  ///< A fit may look at only every second row and column of a lattice.
};

/// The plane's view has one element, here and below.
struct Frames {
  View<const BumpFrame> bumps;
  View<const PlaneFrame> plane;
  bool are_unchanged = false;  ///< The engine's last call had the same ones.
  Leeway leeway{};
};

struct MomentViews {
  View<Moments<double>> bumps;
  View<PlaneMoments> plane;
};

}  // namespace bumpfit
