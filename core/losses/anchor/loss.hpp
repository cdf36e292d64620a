// The anchor loss: it holds the surface near its base, where the other losses see only slopes.
#pragma once

#include "core/losses/entry.hpp"

namespace bumpfit {

template <class Real>
struct AnchorKernel {
  View<const Real> displacement;
  Real base;  ///< The field is 0 at this displacement.
  Real factor, weight;
  View<Real> gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const Real lift = displacement[i] - base;
    gradient.add(i, 2 * weight * factor * lift);
    return factor * lift * lift;
  }
};

/// It is the mean over the vertices of (field / length)^2.
struct AnchorLoss final : Loss {
  static const LossType kType;

  double base;
  double sharpness;  ///< A displacement of 1 is this many of the lengths.

  AnchorLoss(const Scales& scales, double length)
      : base(-scales.datum / scales.height), sharpness(scales.height / length) {}

  [[nodiscard]] Stiffness stiffness(LossForm) const override { return {sharpness * sharpness}; }

  template <class Exec, class Real>
  class Operator final : public LossOperator<Real> {
   public:
    Operator(Exec& exec, const AnchorLoss& loss, double weight)
        : exec_(exec), loss_(loss), weight_(static_cast<Real>(weight)) {}

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
      const double factor =
          loss_.sharpness * loss_.sharpness / static_cast<double>(displacement.size());
      exec_.sum(displacement.size(),
                AnchorKernel<Real>{displacement, static_cast<Real>(loss_.base),
                                   static_cast<Real>(factor), weight_, gradient},
                value);
    }

   private:
    Exec& exec_;
    const AnchorLoss& loss_;
    Real weight_;
  };
};

}  // namespace bumpfit
