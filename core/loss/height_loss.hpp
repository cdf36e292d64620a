// The height loss: the mean penalty of the distance to a target.
#pragma once

#include <string_view>
#include <vector>

#include "core/exec/transfer.hpp"
#include "core/loss/loss_stage.hpp"

namespace bumpfit {

enum class Norm { kL2, kL1, kHuber };

template <class T>
struct Penalty {
  T value;
  T slope;
};

/// One vertex's share of the loss.
struct HeightPenalty {
  Norm norm = Norm::kL2;
  double delta = 0;      ///< where Huber's turns from square to straight, in target deviations
  double sharpness = 1;  ///< target deviations per unit of rise
  double share = 0;      ///< 1 / the sum of the vertices' weights

  /// `counts` is the vertex's weight. The value lacks the factor `share`.
  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Penalty<T> at(T rise, T goal, T counts, double weight) const {
    const T error = (rise - goal) * T(sharpness);
    const T chain = counts * T(weight * share * sharpness);
    if (norm == Norm::kL2) return {counts * error * error, T(2) * error * chain};
    if (norm == Norm::kL1) {
      return {counts * absolute(error),
              choose(T(0) < error, chain, choose(error < T(0), -chain, T(0)))};
    }
    const T inner = clamped(error, T(-delta), T(delta));
    return {counts * inner * (T(2) * error - inner), T(2) * inner * chain};
  }
};

template <class Real>
struct HeightKernel {
  HeightPenalty penalty;
  double weight;
  View<const Real> goal, counts, rise;
  View<Real> gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const Penalty<Real> at = penalty.at(rise[i], goal[i], counts[i], weight);
    gradient.add(i, at.slope);
    return at.value * penalty.share;
  }
};

struct HeightLoss {
  static constexpr std::string_view kType = "height";

  HeightPenalty penalty;
  std::vector<double> goal;    ///< the rise that meets the target, or 0 where there is none
  std::vector<double> counts;  ///< weights up to 1; 0 where there is no target

  [[nodiscard]] Stiffness stiffness(double) const {
    return {penalty.sharpness * penalty.sharpness};
  }

  template <class Exec, class Real>
  class Stage final : public LossStage<Real> {
   public:
    Stage(Exec& exec, const HeightLoss& loss, double weight)
        : exec_(exec),
          penalty_(loss.penalty),
          weight_(weight),
          goal_(upload(exec, converted<Real>(loss.goal))),
          counts_(upload(exec, converted<Real>(loss.counts))) {}

    void run(View<const Real> rise, View<Real> gradient, View<double> value) override {
      exec_.sum(rise.size(),
                HeightKernel<Real>{penalty_, weight_, goal_.view(), counts_.view(), rise, gradient},
                value);
    }

   private:
    Exec& exec_;
    HeightPenalty penalty_;
    double weight_;
    Buffer<Exec, Real> goal_, counts_;
  };
};

}  // namespace bumpfit
