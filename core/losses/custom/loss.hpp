// The custom loss: a function of the caller's, which runs on the host between the two passes.
#pragma once

#include "core/base/primitives/layout.hpp"
#include "core/base/transfer.hpp"
#include "core/losses/entry.hpp"

namespace bumpfit {

/// A caller's function, as one of the field's heights at the problem's points.
class MeshFunction {
 public:
  explicit MeshFunction(const LossContext& context);

  /// Replaces the field's heights by the gradient, and returns the value. Throws InputError.
  double operator()(std::vector<double>& values) const;

 private:
  LossFunction function_;
  std::vector<Index> vertices_;
  std::vector<double> rest_;  ///< These are the heights of all vertices under a field of 0.
  std::string place_;
};

struct Calibration {
  double value = 0;  ///< The loss has this value on a level plane, at `offset` if there is one.
  std::optional<double> offset;  ///< There is none if the loss ignores the mean height.
  /// A wide wave of about this height doubles the loss. There is none if no wave does.
  std::optional<double> height;
  Stiffness stiffness;  ///< It is that of the value as it stands, to heights in the mesh's units.
};

/// Calls the function a few dozen times. Throws InputError if it is not finite on a level plane.
Calibration calibrate(const MeshFunction& function, const LossContext& context);

struct CustomLoss final : Loss {
  static const LossType kType;

  MeshFunction function;
  Scales scales;
  Stiffness probed{1};

  explicit CustomLoss(const LossContext& context)
      : function(context), scales(context.model.scales) {}

  [[nodiscard]] Stiffness stiffness(LossForm) const override { return probed; }

  template <class Exec, class Real>
  struct Operator {
    Exec& exec;
    const CustomLoss& loss;
    double weight;
    Array<Exec, Real> addend;

    Operator(Exec& device, const CustomLoss& own, double factor)
        : exec(device), loss(own), weight(factor) {
      exec.forbid_recording();
    }

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
      std::vector<double> values = converted<double>(download(exec, displacement));
      for (double& height : values) height = loss.scales.datum + loss.scales.height * height;
      const double result = loss.function(values);
      for (double& derivative : values) derivative *= weight * loss.scales.height;
      addend.assign(exec, values.size(), converted<Real>(values));
      tile_adjoint(exec, addend.view(), gradient);
      exec.fill(value, result);
    }
  };
};

}  // namespace bumpfit
