// The bumps, the plane and any fitted table as the first term of the field. See term.hpp.
#pragma once

#include "core/field/fitted_table.hpp"
#include "core/field/layer.hpp"
#include "core/field/term.hpp"
#include "core/optimize/minimizer.hpp"

namespace bumpfit {

template <class Exec, class Engine>
class BumpTerm {
 public:
  using Real = typename Engine::Real;
  using Minimizer = bumpfit::Minimizer<Exec, BumpBlock, PlaneBlock, TableBlock>;

  BumpTerm(Exec& exec, const FieldModel& model, FusedLoss fused)
      : exec_(exec),
        model_(model),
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
    has_table_ = !field.table.empty();
    if (has_table_) (table_ ? *table_ : table_.emplace(exec_, model_)).set(field.table);
  }

  /// Returns whether the field has a table of its own, which the engine cannot draw.
  [[nodiscard]] bool has_table() const { return has_table_; }

  void set_leeway(Leeway leeway) { layer_.set_leeway(leeway); }

  void forward(View<Real> displacement) {
    has_table_ ? table_->forward(field(), displacement) : layer_.forward(field(), displacement);
  }
  void pull_back(View<const Real> displacement_gradient, bool follows_forward = true) {
    if (has_table_)
      return table_->pull_back(field(), displacement_gradient, gradient(), follows_forward, rules_);
    layer_.pull_back(field(), displacement_gradient, gradient(), follows_forward);
  }
  /// Does both, with the fused loss between them.
  void fit(View<double> loss) { layer_.fit(field(), loss, gradient()); }

  void read_gradient(FieldGradient& to) {
    to.bumps = download(exec_, bump_gradient_.view());
    to.plane = download(exec_, plane_gradient_.view())[0];
    if (has_table_) to.table = table_->gradient();
  }

  void begin(OptimizerState& state, const Stiffness& stiffness, Minimizer& minimizer) {
    if (!is_finite(state.progress.best_objective)) {
      state.bumps.best = state.field.bumps;
      state.plane.best = {state.field.plane};
      state.table.best = state.field.table;
    }
    if (state.bumps.best.size() != state.field.bumps.size() ||
        state.table.best.size() != state.field.table.size())
      throw std::logic_error("the best state has other bumps");
    rules_.stiffness = stiffness;
    minimizer.template reserve<BumpBlock>(room_);
  }

  std::tuple<BumpBlock, PlaneBlock, TableBlock> blocks() {
    return {{bumps_.view(), bump_gradient_.view(), rules_},
            {plane_.view(), plane_gradient_.view(), rules_.bump.scales, rules_.stiffness},
            has_table_ ? table_->block() : TableBlock{}};
  }
  static auto states(OptimizerState& state) {
    return std::tie(state.bumps, state.plane, state.table);
  }

  void save(OptimizerState& state) {
    state.field.bumps = download(exec_, bumps_.view());
    state.field.plane = download(exec_, plane_.view())[0];
    if (has_table_) state.field.table = table_->samples();
  }

  /// A device has room for this many bumps from the start.
  [[nodiscard]] std::size_t room() const { return room_; }
  FieldViews field() { return {bumps_.view(), plane_.view()}; }
  FieldGradientViews gradient() { return {bump_gradient_.view(), plane_gradient_.view()}; }

 private:
  Exec& exec_;
  const FieldModel& model_;
  std::size_t room_;
  StepRules rules_;
  FieldLayer<Exec, Engine> layer_;
  Array<Exec, Bump> bumps_;
  Array<Exec, Plane> plane_;
  Array<Exec, BumpGradient> bump_gradient_;
  Buffer<Exec, PlaneGradient> plane_gradient_;
  std::optional<FittedTable<Exec, Real>> table_;
  bool has_table_ = false;
};

}  // namespace bumpfit
