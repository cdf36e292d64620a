// The field as a differentiable layer, from its parameters to the displacement of each point and
// back.
#pragma once

#include "core/base/transfer.hpp"
#include "core/field/engine.hpp"

namespace bumpfit {

/// The plane's view has one element.
struct FieldViews {
  View<const Bump> bumps;
  View<const Plane> plane;
};

struct FieldGradientViews {
  View<BumpGradient> bumps;
  View<PlaneGradient> plane;
};

/// There is one item for each bump, and a last one for the plane.
struct FrameKernel {
  FieldViews field;
  BumpRules rules;
  View<BumpFrame> bumps;
  View<PlaneFrame> plane;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    if (i == field.bumps.size()) return plane.set(0, frame_of(field.plane[0], rules.scales));
    const BumpFrame frame = frame_of(field.bumps[i], rules);
    for (std::size_t k = 0; k < rules.copies(); ++k)
      bumps.set(i * rules.copies() + k, copy_of(frame, k, rules));
  }
};

struct FrameAdjointKernel {
  FrameKernel frames;
  MomentViews moments;
  FieldGradientViews gradient;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    if (i == frames.field.bumps.size())
      return gradient.plane.set(0, frame_adjoint(moments.plane[0], frames.rules.scales));
    const std::size_t first = i * frames.rules.copies();
    Moments<double> sums = moments.bumps[first];
    for (std::size_t k = 1; k < frames.rules.copies(); ++k) sums += moments.bumps[first + k];
    gradient.bumps.set(
        i, frame_adjoint(frames.field.bumps[i], frames.bumps[first], sums, frames.rules));
  }
};

/// Every view is the caller's, in the executor's memory, and the work is queued on the executor.
/// The layer allocates only when the number of bumps changes. It keeps a reference to the model.
template <class Exec, class Engine>
class FieldLayer {
 public:
  using Real = typename Engine::Real;
  static constexpr bool kCanFuse = requires { &Engine::fit; };

  FieldLayer(Exec& exec, const FieldModel& model, FusedLoss fused = {})
      : exec_(exec),
        rules_(model.rules()),
        engine_(exec, model, fused),
        plane_frame_(allocate<PlaneFrame>(exec, 1)),
        plane_moments_(allocate<PlaneMoments>(exec, 1)) {
    if (Exec::kIsHost) return;
    frames_.reserve(exec, model.room_for_bumps * rules_.copies());
    moments_.reserve(exec, model.room_for_bumps * rules_.copies());
  }

  /// The other calls do this themselves, but a device allows no allocation in a recorded step.
  void resize(std::size_t bumps) {
    if (count_ == bumps) return;
    count_ = SIZE_MAX;  // This stays if an allocation fails.
    exec_.forget_recording();
    const std::size_t frames = bumps * rules_.copies();
    engine_.resize(frames);
    frames_.resize(exec_, frames);
    moments_.resize(exec_, frames);
    count_ = bumps;
  }

  void set_leeway(Leeway leeway) { leeway_ = leeway; }

  Engine& engine() { return engine_; }

  /// Here and below, `more` holds what an engine takes beyond the usual arguments.
  template <class... More>
  void forward(const FieldViews& field, View<Real> displacement, More... more) {
    engine_.forward(load(field), displacement, more...);
  }

  /// Overwrites `gradient`. Set `follows_forward` if the last call had the same parameters.
  template <class... More>
  void pull_back(const FieldViews& field, View<const Real> displacement_gradient,
                 const FieldGradientViews& gradient, bool follows_forward = false, More... more) {
    // Loading may resize the moments, so it comes before their view is taken.
    Frames loaded = follows_forward ? frames() : load(field);
    loaded.are_unchanged = follows_forward;
    engine_.backward(loaded, displacement_gradient, moments(), more...);
    finish(field, gradient);
  }

  /// Sets the fused loss's value and the gradient of its weighted value.
  void fit(const FieldViews& field, View<double> value, const FieldGradientViews& gradient) {
    const Frames loaded = load(field);
    engine_.fit(loaded, moments(), value);
    finish(field, gradient);
  }

 private:
  Frames frames() { return {frames_.view(), plane_frame_.view(), false, leeway_}; }
  MomentViews moments() { return {moments_.view(), plane_moments_.view()}; }
  FrameKernel kernel(const FieldViews& field) {
    return {field, rules_, frames_.view(), plane_frame_.view()};
  }

  Frames load(const FieldViews& field) {
    resize(field.bumps.size());
    exec_.for_each(count_ + 1, kernel(field));
    return frames();
  }

  void finish(const FieldViews& field, const FieldGradientViews& gradient) {
    exec_.for_each(count_ + 1, FrameAdjointKernel{kernel(field), moments(), gradient});
  }

  Exec& exec_;
  BumpRules rules_;
  Engine engine_;
  std::size_t count_ = SIZE_MAX;
  Leeway leeway_;
  Array<Exec, BumpFrame> frames_;
  Array<Exec, Moments<double>> moments_;
  Buffer<Exec, PlaneFrame> plane_frame_;
  Buffer<Exec, PlaneMoments> plane_moments_;
};

}  // namespace bumpfit
