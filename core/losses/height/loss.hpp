// The height loss: the mean penalty of the distance to a target.
#pragma once

#include "core/base/transfer.hpp"
#include "core/losses/loss.hpp"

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

  /// The raster is the target as residual() takes it.
  explicit HeightLoss(HeightTarget target, std::string units = "", Raster raster = {})
      : target_(std::move(target)), units_(std::move(units)), raster_(std::move(raster)) {
    advice.has_residual = true;
    advice.scales = {.datum = target_.datum, .height = target_.height};
  }

  [[nodiscard]] Stiffness stiffness(LossForm) const override {
    return {target_.penalty.sharpness * target_.penalty.sharpness};
  }
  [[nodiscard]] const HeightTarget* heights() const override { return &target_; }
  [[nodiscard]] LossCheck check(const Part& part, Notes&) const override;
  [[nodiscard]] Raster residual(const Surface& top, const LossCheck&) const override;
  [[nodiscard]] std::vector<Panel> panels(const LossCheck&, const Domain& domain,
                                          const std::vector<double>& field) const override;

  template <class Exec, class Real>
  class Operator final : public LossOperator<Real> {
   public:
    Operator(Exec& exec, const HeightLoss& loss, double weight)
        : exec_(exec),
          penalty_(loss.target_.penalty),
          weight_(weight),
          displacements_(upload(exec, converted<Real>(loss.target_.target))),
          mask_(upload(exec, converted<Real>(loss.target_.mask))) {}

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
      exec_.sum(displacement.size(),
                HeightKernel<Real>{penalty_, weight_, displacements_.view(), mask_.view(),
                                   displacement, gradient},
                value);
    }

   private:
    Exec& exec_;
    HeightPenalty penalty_;
    double weight_;
    Buffer<Exec, Real> displacements_, mask_;
  };

 private:
  HeightTarget target_;
  std::string units_;
  Raster raster_;
};

}  // namespace bumpfit
