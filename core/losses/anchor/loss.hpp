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
  struct Operator {
    Exec& exec;
    const AnchorLoss& loss;
    double weight;

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
      const double factor =
          loss.sharpness * loss.sharpness / static_cast<double>(displacement.size());
      exec.sum(
          displacement.size(),
          AnchorKernel<Real>{displacement, Real(loss.base), Real(factor), Real(weight), gradient},
          value);
    }
  };
};

}  // namespace bumpfit
