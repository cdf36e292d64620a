// The per-bump kernels of a step: frames, the verdict on the objective, and Adam.
#pragma once

#include "core/engine/backend.hpp"
#include "core/engine/engine_io.hpp"

namespace bumpfit {

struct StepControl {
  Progress progress;
  Schedule schedule;
  bool improved = false;  ///< the state just judged is the best so far
  Stride stride{};
};

/// The parameters in an executor's memory. The plane's arrays have one element.
struct ParameterViews {
  View<Bump> bumps, best_bumps;
  View<AdamState> bump_memory;
  View<BumpFrame> bump_frames;
  View<Plane> plane, best_plane;
  View<AdamState> plane_memory;
  View<PlaneFrame> plane_frame;
};

/// One item per bump, and a last one for the plane.
struct FrameKernel {
  ParameterViews p;
  BumpRules rules;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    if (i < p.bumps.size()) {
      p.bump_frames.set(i, frame_of(p.bumps[i], rules));
    } else {
      p.plane_frame.set(0, frame_of(p.plane[0], rules.scales));
    }
  }
};

/// One item. Records the losses, notes a new best and sets the stride of the coming step.
struct JudgeKernel {
  View<StepControl> control;
  View<const double> weights, losses;
  View<double> history;       ///< a ring of kMostStepsAtOnce rows
  View<const Index> unsound;  ///< the number of parameters that stopped being finite
  double total_weight;
  bool takes_step;

  BUMPFIT_INLINE void operator()(std::size_t) const {
    // A perfect fit must still have a unit to move in.
    constexpr double kLeastLoss = 1e-8;
    StepControl c = control[0];
    c.improved = false;
    if (c.progress.finite) {
      const std::size_t row = c.progress.step % Backend::kMostStepsAtOnce;
      double objective = 0;

      for (std::size_t k = 0; k < losses.size(); ++k) {
        history.set(row * losses.size() + k, losses[k]);
        objective += weights[k] * losses[k];
      }
      c.progress.finite = is_finite(objective) && unsound[0] == 0;
      c.improved = c.progress.finite && objective < c.progress.best_objective;
      if (c.improved) {
        c.progress.best_objective = objective;
        c.progress.best_step = c.progress.step;
      }
      const double loss = max_of(objective / total_weight, kLeastLoss);
      // The plane must keep pace with all the bumps together, but not shake the residual that
      // growth looks at.
      const bool grows = c.schedule.descent == Descent::kSteadyAdam;
      c.stride = {c.schedule.rate_at(c.progress.step), square_root(loss * total_weight),
                  grows ? min_of(square_root(loss), 1.0) : 1};
      if (takes_step && c.progress.finite) ++c.progress.step;
    }
    control.set(0, c);
  }
};

/// Items as in FrameKernel. Keeps a new best, takes the step and renews the frame.
struct UpdateKernel {
  ParameterViews p;
  MomentViews moments;
  View<const StepControl> control;
  View<Index> unsound;
  StepRules rules;
  bool takes_step;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const StepControl c = control[0];
    const bool is_bump = i < p.bumps.size();
    if (c.improved) is_bump ? p.best_bumps.set(i, p.bumps[i]) : p.best_plane.set(0, p.plane[0]);
    if (!takes_step || !c.progress.finite) return;
    is_bump ? step_bump(i, c.stride) : step_plane(c.stride);
    FrameKernel{p, rules.bump}(i);
  }

  BUMPFIT_INLINE void step_bump(std::size_t i, Stride stride) const {
    const Bump old = p.bumps[i];
    AdamState memory = p.bump_memory[i];
    const BumpGradient gradient =
        along_sphere(old, moments.gradient(i, old, p.bump_frames[i], rules.bump));
    const Bump bump = adam_step(old, gradient, stride, rules, memory);
    // Culling would drop such a bump, and the loss would not show it.
    if (!is_sound(bump)) add_atomically(unsound.atomic(0), Index{1});
    p.bumps.set(i, bump);
    p.bump_memory.set(i, memory);
  }

  BUMPFIT_INLINE void step_plane(Stride stride) const {
    AdamState memory = p.plane_memory[0];
    const PlaneGradient gradient = frame_adjoint(moments.plane[0], rules.bump.scales);
    p.plane.set(0, adam_step(p.plane[0], gradient, stride, rules.bump.scales, memory));
    p.plane_memory.set(0, memory);
  }
};

}  // namespace bumpfit
