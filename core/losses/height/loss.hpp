// The height loss: the mean penalty of the distance to a target.
#pragma once

#include "core/base/transfer.hpp"
#include "core/losses/entry.hpp"

namespace bumpfit {

template <class Real>
struct HeightKernel {
  HeightPenalty penalty;
  double weight;
  View<const Real> target, mask, displacement;
  View<Real> gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const Penalty<Real> at = penalty.at(displacement[i], target[i], mask[i], weight);
    gradient.add(i, at.derivative);
    return at.value * penalty.share;
  }
};

class HeightLoss final : public Loss {
 public:
  static const LossType kType;

  explicit HeightLoss(HeightTarget target) : target_(std::move(target)) {}

  [[nodiscard]] Stiffness stiffness(LossForm) const override {
    return {target_.penalty.sharpness * target_.penalty.sharpness};
  }
  [[nodiscard]] const HeightTarget& target() const { return target_; }

  template <class Exec, class Real>
  struct Operator {
    Exec& exec;
    const HeightLoss& loss;
    double weight;
    Buffer<Exec, Real> target = upload(exec, converted<Real>(loss.target_.target));
    Buffer<Exec, Real> mask = upload(exec, converted<Real>(loss.target_.mask));

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
      exec.sum(displacement.size(),
               HeightKernel<Real>{loss.target_.penalty, weight, target.view(), mask.view(),
                                  displacement, gradient},
               value);
    }
  };

 private:
  HeightTarget target_;
};

/// `heights` must outlive the inspection. `raster` is the target as the residual takes it.
Inspection inspect_heights(const HeightTarget& heights, Raster raster, const std::string& units);

}  // namespace bumpfit
