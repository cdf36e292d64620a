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
/// LossOperator `Operator<Exec, Real>(exec, loss, weight)` that puts the data on a device.
class Loss {
 public:
  virtual ~Loss() = default;

  [[nodiscard]] virtual Stiffness stiffness(LossForm form) const = 0;
};

/// A loss overrides one of the two functions. It sets value[0] to the loss before weighting, and
/// adds the gradient of the weighted loss.
template <class Real>
class LossOperator {
 public:
  virtual ~LossOperator() = default;

  /// This is called before the first evaluation, and may allocate.
  virtual void set_form(LossForm form) { relaxation_ = form.relaxation; }
  /// This is called before evaluate_bumps() gets more bumps than before, and may allocate.
  virtual void reserve_bumps(std::size_t /*count*/) {}
  virtual void evaluate(View<const Real> /*displacement*/, View<Real> /*gradient*/, View<double>) {}
  virtual void evaluate_bumps(View<const Bump>, View<BumpGradient>, View<double>) {}

 protected:
  double relaxation_ = 0;
};

}  // namespace bumpfit
