// A limit on how near each other the bumps' centers come.
#pragma once

#include <string_view>

#include "core/exec/transfer.hpp"
#include "core/loss/loss_stage.hpp"

namespace bumpfit {

/// Returns half of the cost of a bump's pairs, and adds its center's gradient.
struct SpacingKernel {
  View<const BumpFrame> bumps;
  double reach, stiffness, weight;
  View<Point> gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const Point center = bumps[i].center;
    Point pull = gradient[i];
    double cost = 0;
    for (std::size_t k = 0; k < bumps.size(); ++k) {
      const Point apart = center - bumps[k].center;
      if (k == i || dot(apart, apart) >= reach * reach) continue;
      const double distance = length(apart);
      const double overlap = 1 - distance / reach;
      const Point away = distance > 0 ? 1 / distance * apart : Point{k < i ? 1.0 : -1.0, 0};
      cost += stiffness * overlap * overlap / 2;
      pull = pull - 2 * weight * stiffness * overlap / reach * away;
    }
    gradient.set(i, pull);
    return cost;
  }
};

struct SpacingLoss {
  static constexpr std::string_view kType = "spacing";
  static constexpr bool kIsLimit = true;

  double least = 0;

  [[nodiscard]] static Stiffness stiffness(double) { return {}; }

  template <class Exec, class Real>
  class Stage final : public LossStage<Real> {
   public:
    Stage(Exec& exec, const SpacingLoss& loss, double weight)
        : exec_(exec), reach_(kMargin * loss.least), weight_(weight) {}

    void set_blur(double blur) override { blur_ = blur; }

    void run(View<const Real>, View<Real>, View<double>) override {}

    void run_on_bumps(View<const BumpFrame> bumps, View<Point> gradient,
                      View<double> value) override {
      const double stiffness = kStiffness * std::pow(kBlurredFactor, blur_);
      exec_.sum(bumps.size(), SpacingKernel{bumps, reach_, stiffness, weight_, gradient}, value);
    }

   private:
    static constexpr double kMargin = 1.01;
    static constexpr double kStiffness = 30;
    static constexpr double kBlurredFactor = 1e-3;

    Exec& exec_;
    double reach_, weight_;
    double blur_ = 0;
  };
};

}  // namespace bumpfit
