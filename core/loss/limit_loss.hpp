// A limit on the largest reading of many gauges, as a penalty on their soft maximum. However few
// gauges are over the limit they take the whole force, so one weight holds every limit.
#pragma once

#include "core/loss/limit_gauges.hpp"

namespace bumpfit {

struct LimitForm {
  double sharpness;  ///< of the soft maximum
  double stiffness;
  double onset;  ///< of the penalty, as a share of the limit
};

/// The sharp form's soft maximum is at most 3% under the true one.
LimitForm limit_form(std::size_t gauges, double blur);

/// Keeps steps and new bumps from running far into the limit.
Stiffness limit_stiffness(const Stiffness& per_square);

/// The logarithm of a sum of exponentials, which is peak + log(sum).
struct SoftMax {
  double peak = 0;
  double sum = 0;

  /// exp(exponent), or 0 where that cannot matter beside 1.
  static BUMPFIT_INLINE double faded(double exponent) {
    return exponent < -40 ? 0 : std::exp(exponent);
  }

  BUMPFIT_INLINE SoftMax& operator+=(const SoftMax& other) {
    if (other.sum == 0) return *this;
    if (sum == 0) return *this = other;
    if (other.peak > peak) return *this = {other.peak, other.sum + sum * faded(peak - other.peak)};
    sum += other.sum * faded(other.peak - peak);
    return *this;
  }
};

template <class Gauge, class Real>
struct LimitKernels {
  struct Maxima {
    std::array<SoftMax, Gauge::kSides> sides{};

    BUMPFIT_INLINE Maxima& operator+=(const Maxima& other) {
      for (std::size_t k = 0; k < sides.size(); ++k) sides[k] += other.sides[k];
      return *this;
    }
  };

  static BUMPFIT_INLINE double sign_of(std::size_t side) { return side == 0 ? 1 : -1; }

  struct Measure {
    View<const Gauge> gauges;
    View<const Real> rise;
    double sharpness;

    BUMPFIT_INLINE Maxima operator()(std::size_t i) const {
      const double exponent = sharpness * gauges[i].read(rise).value;
      Maxima own;
      for (std::size_t k = 0; k < Gauge::kSides; ++k) own.sides[k] = {sign_of(k) * exponent, 1};
      return own;
    }
  };

  /// One item.
  struct Judge {
    View<const Maxima> maxima;
    LimitForm form;
    double gauges, weight;
    View<double> value, force;

    BUMPFIT_INLINE void operator()(std::size_t) const {
      double excess = -form.onset;
      const Maxima all = maxima[0];
      for (const SoftMax& side : all.sides)
        excess += (side.peak + std::log(side.sum / gauges)) / form.sharpness;
      excess = max_of(excess, 0.0);
      value.set(0, form.stiffness * excess * excess);
      force.set(0, 2 * weight * form.stiffness * excess);
    }
  };

  struct Push {
    Measure measure;
    View<const Maxima> maxima;
    View<const double> force;
    View<Real> corners;

    BUMPFIT_INLINE void operator()(std::size_t i) const {
      const auto reading = measure.gauges[i].read(measure.rise);
      const Maxima all = maxima[0];
      double pull = 0;
      for (std::size_t k = 0; k < Gauge::kSides; ++k) {
        const SoftMax side = all.sides[k];
        const double share =
            SoftMax::faded(sign_of(k) * measure.sharpness * reading.value - side.peak);
        if (share > 0) pull += sign_of(k) * force[0] * share / side.sum;
      }
      for (std::size_t k = 0; k < Gauge::kCorners; ++k)
        corners.set(i * Gauge::kCorners + k, static_cast<Real>(pull) * reading.gradient[k]);
    }
  };
};

template <class Gauge>
struct LimitLoss {
  static constexpr std::string_view kType = Gauge::kType;
  static constexpr bool kIsLimit = true;

  std::vector<Gauge> gauges;
  Groups corners;

  Stiffness per_square;  ///< of the mean square reading

  LimitLoss(std::vector<Gauge> all, std::size_t points, Stiffness of_readings)
      : gauges(std::move(all)),
        corners(group_by(Gauge::kCorners * gauges.size(), points + 1,
                         [&](std::size_t i) {
                           return min_of<std::size_t>(
                               gauges[i / Gauge::kCorners].vertex(i % Gauge::kCorners), points);
                         })),
        per_square(of_readings) {}

  [[nodiscard]] Stiffness stiffness(double) const { return limit_stiffness(per_square); }

  template <class Exec, class Real>
  class Stage final : public LossStage<Real> {
    using Kernels = LimitKernels<Gauge, Real>;

   public:
    Stage(Exec& exec, const LimitLoss& loss, double weight)
        : exec_(exec),
          weight_(weight),
          gauges_(upload(exec, loss.gauges)),
          maxima_(allocate<typename Kernels::Maxima>(exec, 1)),
          force_(allocate<double>(exec, 1)),
          corners_(exec, loss.corners) {}

    void set_blur(double blur) override { blur_ = blur; }

    void run(View<const Real> rise, View<Real> gradient, View<double> value) override {
      const std::size_t count = gauges_.view().size();
      LimitForm form = limit_form(count, blur_);
      form.sharpness *= Gauge::kSides;
      const typename Kernels::Measure measure{gauges_.view(), rise, form.sharpness};
      exec_.sum(count, measure, maxima_.view());
      exec_.for_each(1, typename Kernels::Judge{maxima_.view(), form, static_cast<double>(count),
                                                weight_, value, force_.view()});
      exec_.for_each(
          count, typename Kernels::Push{measure, maxima_.view(), force_.view(), corners_.view()});
      corners_.add_to(exec_, gradient);
    }

   private:
    Exec& exec_;
    double weight_;
    double blur_ = 0;
    Buffer<Exec, Gauge> gauges_;
    Buffer<Exec, typename Kernels::Maxima> maxima_;
    Buffer<Exec, double> force_;
    CornerGradient<Exec, Real> corners_;
  };
};

}  // namespace bumpfit
