// A limit on how near each other the bumps' centers come.
#pragma once

#include <cmath>

#include "core/losses/limit.hpp"

namespace bumpfit {

/// Returns half of the cost of a bump's pairs, and adds its center's gradient.
struct SpacingKernel {
  View<const Bump> bumps;
  Point origin;
  double reach, stiffness, weight;
  View<BumpGradient> gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const Point center = bumps[i].center - origin;
    Point by_center;
    double cost = 0;
    for (std::size_t k = 0; k < bumps.size(); ++k) {
      const Point apart = center - (bumps[k].center - origin);
      if (k == i || dot(apart, apart) >= reach * reach) continue;
      const double distance = length(apart);
      const double overlap = 1 - distance / reach;
      const Point away = distance > 0 ? 1 / distance * apart : Point{k < i ? 1.0 : -1.0, 0};
      cost += stiffness * overlap * overlap / 2;
      by_center = by_center - 2 * weight * stiffness * overlap / reach * away;
    }
    BumpGradient sum = gradient[i];
    sum.center = sum.center + by_center;
    gradient.set(i, sum);
    return cost;
  }
};

struct SpacingLimit final : Loss {
  static const LossType kType;
  static constexpr bool kIsUpper = false;

  double least;
  Point origin;

  SpacingLimit(double bound, Point middle) : least(bound), origin(middle) {}
  static std::shared_ptr<const Loss> make(double bound, const LossContext& context) {
    return std::make_shared<SpacingLimit>(bound, context.model.scales.origin);
  }
  [[nodiscard]] Stiffness stiffness(LossForm) const override { return {}; }
  [[nodiscard]] LossCheck check(const Part& part, Notes&) const override;

  template <class Exec, class Real>
  class Operator final : public LossOperator<Real> {
   public:
    Operator(Exec& exec, const SpacingLimit& loss, double weight)
        : exec_(exec), loss_(loss), weight_(weight) {}

    void evaluate_bumps(View<const Bump> bumps, View<BumpGradient> gradient,
                        View<double> value) override {
      // The penalty yields a little, so it starts this far out and is this stiff.
      constexpr double kMargin = 1.01;
      constexpr double kStiffness = 30;
      // Early in a run the centers must be able to pass each other.
      constexpr double kSoftestFactor = 1e-3;
      const double stiffness = kStiffness * std::pow(kSoftestFactor, this->softness_);
      exec_.sum(
          bumps.size(),
          SpacingKernel{bumps, loss_.origin, kMargin * loss_.least, stiffness, weight_, gradient},
          value);
    }

   private:
    Exec& exec_;
    const SpacingLimit& loss_;
    double weight_;
  };
};

}  // namespace bumpfit
