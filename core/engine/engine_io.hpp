// What an engine reads and writes.
//
// An engine is a class with
//   Real                                  the type of a rise
//   Engine(Exec&, const Problem&)
//   resize(bump_count)
//   forward(frames, rise)
//   backward(frames, rise_gradient, moments)
// and, if it can fuse a problem's one height loss into a single pass,
//   fit(frames, moments, loss_value)
#pragma once

#include "core/exec/view.hpp"
#include "core/math/frame.hpp"

namespace bumpfit {

struct Frames {
  View<const BumpFrame> bumps;
  View<const PlaneFrame> plane;  ///< one element
};

/// An engine overwrites the first two.
struct MomentViews {
  View<Moments<double>> bumps;
  View<PlaneMoments> plane;   ///< one element
  View<const Point> centers;  ///< the gradient of the losses on the centers; empty without any

  [[nodiscard]] BUMPFIT_INLINE BumpGradient gradient(std::size_t i, const Bump& bump,
                                                     const BumpFrame& frame,
                                                     const BumpRules& rules) const {
    BumpGradient sum = frame_adjoint(bump, frame, bumps[i], rules);
    if (centers.size() > 0) sum.center = sum.center + centers[i];
    return sum;
  }
};

}  // namespace bumpfit
