// The bumps and the plane as the first term of the field. See term.hpp.
#pragma once

#include "core/field/layer.hpp"
#include "core/field/term.hpp"
#include "core/optimize/minimizer.hpp"

namespace bumpfit {

template <class Exec, class Engine>
class BumpTerm {
 public:
  using Real = typename Engine::Real;
  using Minimizer = bumpfit::Minimizer<Exec, BumpBlock, PlaneBlock>;

  BumpTerm(Exec& exec, const FieldModel& model, FusedLoss fused)
      : exec_(exec),
        // The host allocates cheaply, so it takes only what it needs.
        room_(Exec::kIsHost ? 0 : model.room_for_bumps),
        rules_(model.step_rules({})),
        layer_(exec, model, fused),
        plane_gradient_(allocate<PlaneGradient>(exec, 1)) {
    bumps_.reserve(exec, room_);
    bump_gradient_.reserve(exec, room_);
  }

  void set(const Field& field) {
    layer_.resize(field.bumps.size());
    bumps_.assign(exec_, field.bumps.size(), field.bumps);
    plane_.assign(exec_, field.plane);
    bump_gradient_.resize(exec_, field.bumps.size());
  }

  void set_leeway(Leeway leeway) { layer_.set_leeway(leeway); }

  void forward(View<Real> displacement) { layer_.forward(field(), displacement); }
  void pull_back(View<const Real> displacement_gradient, bool follows_forward = true) {
    layer_.pull_back(field(), displacement_gradient, gradient(), follows_forward);
  }
  /// Does both, with the fused loss between them.
  void fit(View<double> loss) { layer_.fit(field(), loss, gradient()); }

  void read_gradient(FieldGradient& to) {
    to.bumps = download(exec_, bump_gradient_.view());
    to.plane = download(exec_, plane_gradient_.view())[0];
  }

  void begin(OptimizerState& state, const Stiffness& stiffness, Minimizer& minimizer) {
    if (!is_finite(state.progress.best_objective)) {
      state.bumps.best = state.field.bumps;
      state.plane.best = {state.field.plane};
    }
    if (state.bumps.best.size() != state.field.bumps.size())
      throw std::logic_error("the best state has other bumps");
    rules_.stiffness = stiffness;
    minimizer.template reserve<BumpBlock>(room_);
  }

  std::tuple<BumpBlock, PlaneBlock> blocks() {
    return {{bumps_.view(), bump_gradient_.view(), rules_},
            {plane_.view(), plane_gradient_.view(), rules_.bump.scales, rules_.stiffness}};
  }
  static auto states(OptimizerState& state) { return std::tie(state.bumps, state.plane); }

  void save(OptimizerState& state) {
    state.field.bumps = download(exec_, bumps_.view());
    state.field.plane = download(exec_, plane_.view())[0];
  }

  /// A device has room for this many bumps from the start.
  [[nodiscard]] std::size_t room() const { return room_; }
  FieldViews field() { return {bumps_.view(), plane_.view()}; }
  FieldGradientViews gradient() { return {bump_gradient_.view(), plane_gradient_.view()}; }

 private:
  Exec& exec_;
  std::size_t room_;
  StepRules rules_;
  FieldLayer<Exec, Engine> layer_;
  Array<Exec, Bump> bumps_;
  Array<Exec, Plane> plane_;
  Array<Exec, BumpGradient> bump_gradient_;
  Buffer<Exec, PlaneGradient> plane_gradient_;
};

}  // namespace bumpfit
