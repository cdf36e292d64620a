// A limit on the largest reading of many gauges, as a penalty on their soft maximum. However few
// gauges are over the limit they take the whole force, so one weight holds every limit.
//
// A gauge is one place of measurement, with
//   kCorners, vertices()   the points that it reads
//   kSides                 how many maxima are summed; a second one is of the negated reading
//   read(displacement)     its reading as a share of the limit, and the gradient at its corners
#pragma once

#include <cmath>

#include "core/geometry/corners.hpp"
#include "core/losses/limit.hpp"

namespace bumpfit {

template <class T, std::size_t kCorners>
struct Reading {
  T value;
  std::array<T, kCorners> gradient;
};

struct LimitForm {
  double sharpness;  ///< This is the factor in the soft maximum's exponent.
  double stiffness;
  double onset;  ///< The penalty starts at this share of the limit.

  LimitForm(std::size_t gauges, double relaxation) {
    // Each pair holds the exact form and the most relaxed. The exact one holds a limit to 2%, and
    // the most relaxed warns of it early and weakly, so that a young design is not frozen.
    constexpr Range kMostShortfall{0.03, 0.9};
    constexpr Range kStiffness{100, 10};
    constexpr Range kMargin{0.015, 0.225};
    const auto eased = [&](Range ends) {
      return ends.low * std::pow(ends.high / ends.low, relaxation);
    };
    sharpness = std::log(static_cast<double>(gauges) + 2) / eased(kMostShortfall);
    stiffness = eased(kStiffness);
    onset = 1 - eased(kMargin);
  }
};

/// The logarithm of a sum of exponentials, which is peak + log(sum).
struct SoftMax {
  double peak = 0;
  double sum = 0;

  /// Returns exp(exponent), or 0 where that cannot matter beside 1.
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
    View<const Real> displacement;
    double sharpness;

    BUMPFIT_INLINE Maxima operator()(std::size_t i) const {
      const double exponent = sharpness * gauges[i].read(displacement).value;
      Maxima own;
      for (std::size_t k = 0; k < Gauge::kSides; ++k) own.sides[k] = {sign_of(k) * exponent, 1};
      return own;
    }
  };

  /// It runs as one item.
  struct Penalize {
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

  struct Adjoint {
    Measure measure;
    View<const Maxima> maxima;
    View<const double> force;
    View<Real> corners;

    BUMPFIT_INLINE void operator()(std::size_t i) const {
      const auto reading = measure.gauges[i].read(measure.displacement);
      const Maxima all = maxima[0];
      double by_reading = 0;
      for (std::size_t k = 0; k < Gauge::kSides; ++k) {
        const SoftMax side = all.sides[k];
        const double share =
            SoftMax::faded(sign_of(k) * measure.sharpness * reading.value - side.peak);
        if (share > 0) by_reading += sign_of(k) * force[0] * share / side.sum;
      }
      for (std::size_t k = 0; k < Gauge::kCorners; ++k)
        corners.set(i * Gauge::kCorners + k, static_cast<Real>(by_reading) * reading.gradient[k]);
    }
  };
};

template <class Gauge>
struct GaugeLimit : Loss {
  std::vector<Gauge> gauges;
  Groups corners;
  Stiffness per_square;  ///< This is the stiffness of the mean square reading.

  GaugeLimit(std::vector<Gauge> all, std::size_t points, Stiffness of_readings)
      : gauges(std::move(all)), corners(group_corners(gauges, points)), per_square(of_readings) {}

  /// A limit that is met has no stiffness, but steps and new bumps must not run far into it.
  [[nodiscard]] Stiffness stiffness(LossForm) const override {
    constexpr double kUsualForce = 0.1;
    return {kUsualForce * per_square.height, kUsualForce * per_square.slope,
            kUsualForce * per_square.curvature};
  }

  template <class Exec, class Real>
  struct Operator {
    using Kernels = LimitKernels<Gauge, Real>;

    Exec& exec;
    const GaugeLimit& loss;
    double weight;
    Buffer<Exec, Gauge> gauges = upload(exec, loss.gauges);
    Buffer<Exec, typename Kernels::Maxima> maxima = allocate<typename Kernels::Maxima>(exec, 1);
    Buffer<Exec, double> force = allocate<double>(exec, 1);
    CornerGradient<Exec, Real> corners{exec, loss.corners};
    double relaxation = 0;

    void set_form(LossForm form) { relaxation = form.relaxation; }

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
      const std::size_t count = loss.gauges.size();
      LimitForm form(count, relaxation);
      form.sharpness *= Gauge::kSides;
      const typename Kernels::Measure measure{gauges.view(), displacement, form.sharpness};
      exec.sum(count, measure, maxima.view());
      exec.for_each(1, typename Kernels::Penalize{maxima.view(), form, static_cast<double>(count),
                                                  weight, value, force.view()});
      exec.for_each(
          count, typename Kernels::Adjoint{measure, maxima.view(), force.view(), corners.view()});
      corners.add_to(exec, gradient);
    }
  };
};

}  // namespace bumpfit
