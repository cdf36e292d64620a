// A profile that is being fitted, on a device, with the layer that draws bumps of that profile.
#pragma once

#include "core/field/direct_engine.hpp"
#include "core/field/layer.hpp"
#include "core/field/table_block.hpp"

namespace bumpfit {

template <class Exec, class Real>
class FittedTable {
 public:
  /// It keeps a reference to the model.
  FittedTable(Exec& exec, const FieldModel& model)
      : exec_(exec), peak_(largest_sample(model.shape.samples)), layer_(exec, model) {
    exec.forbid_recording();
  }

  void set(const std::vector<double>& samples) {
    samples_.assign(exec_, samples.size(), samples);
    guides_.resize(exec_, samples.size());
  }
  std::vector<double> samples() { return download(exec_, samples_.view()); }
  [[nodiscard]] const std::vector<double>& gradient() const { return gradient_; }
  TableBlock block() { return {samples_.view(), guides_.view()}; }

  void forward(const FieldViews& field, View<Real> displacement) {
    layer_.engine().set_table(samples());
    layer_.forward(field, displacement);
  }

  void pull_back(const FieldViews& field, View<const Real> displacement_gradient,
                 const FieldGradientViews& gradient, bool follows_forward, const StepRules& rules) {
    if (!follows_forward) layer_.engine().set_table(samples());
    layer_.pull_back(field, displacement_gradient, gradient, follows_forward, View<const Real>(),
                     &gradient_);
    exec_.write(guides_.view(),
                table_guides(gradient_, peak_, download(exec_, field.bumps), rules).data());
  }

 private:
  Exec& exec_;
  double peak_;
  FieldLayer<Exec, DirectEngine<Exec, Real>> layer_;
  std::vector<double> gradient_;
  Array<Exec, double> samples_;
  Array<Exec, TableBlock::Guide> guides_;
};

}  // namespace bumpfit
