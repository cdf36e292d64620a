// A loss gives a value, a gradient and a stiffness.
#pragma once

#include "core/base/view.hpp"
#include "core/field/field.hpp"
#include "core/field/stiffness.hpp"

namespace bumpfit {

/// The form in which the losses steer a stage. The default is the exact one, as the manual states
/// it.
struct LossForm {
  double relaxation =
      0;  ///< At 1 a loss is as smooth as it can be, which suits the start of a run.
  /// The surface has no feature narrower than this, so a loss may look less closely.
  double feature_size = 0;
  /// The fused pass may draw each bump with an error of this displacement.
  double tolerance = 0;

  bool operator==(const LossForm&) const = default;
};

/// A loss's data for one mesh. A derived class also has a `static const LossType kType`, and a
/// template `Operator<Exec, Real>` that is made from {exec, loss, weight}. That puts the data on a
/// device, and has those of LossOperator's functions that it needs.
class Loss {
 public:
  virtual ~Loss() = default;

  [[nodiscard]] virtual Stiffness stiffness(LossForm form) const = 0;
};

/// An evaluation sets value[0] to the loss before weighting, and adds the weighted loss's gradient.
template <class Real>
class LossOperator {
 public:
  virtual ~LossOperator() = default;

  /// This is called before the first evaluation, and may allocate.
  virtual void set_form(LossForm) {}
  /// This is called before evaluate_bumps() gets more bumps than before, and may allocate.
  virtual void reserve_bumps(std::size_t /*count*/) {}
  virtual void evaluate(View<const Real> /*displacement*/, View<Real> /*gradient*/, View<double>) {}
  virtual void evaluate_bumps(View<const Bump>, View<BumpGradient>, View<double>) {}
};

template <class Operator>
concept HeedsForm = requires {
  &Operator::set_form;
};
template <class Operator>
concept ReadsBumps = requires {
  &Operator::evaluate_bumps;
};

/// Puts a loss's own operator behind the common interface.
template <class Kind, class Exec, class Real>
class OperatorOf final : public LossOperator<Real> {
  using Own = typename Kind::template Operator<Exec, Real>;

 public:
  OperatorOf(Exec& exec, const Kind& loss, double weight) : own_{exec, loss, weight} {}

  void set_form(LossForm form) override {
    if constexpr (HeedsForm<Own>) own_.set_form(form);
  }
  void reserve_bumps(std::size_t count) override {
    if constexpr (requires { &Own::reserve_bumps; }) own_.reserve_bumps(count);
  }
  void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
    if constexpr (!ReadsBumps<Own> || requires { &Own::evaluate; })
      own_.evaluate(displacement, gradient, value);
  }
  void evaluate_bumps(View<const Bump> bumps, View<BumpGradient> gradient,
                      View<double> value) override {
    if constexpr (ReadsBumps<Own>) own_.evaluate_bumps(bumps, gradient, value);
  }

 private:
  Own own_;
};

}  // namespace bumpfit
