// A limit on the largest reading of many gauges, as a penalty on their soft maximum. However few
// gauges are over the limit they take the whole force, so one weight holds every limit.
//
// A gauge is one place of measurement, with
//   kCorners, vertices()   the points that it reads
//   kSides                 how many maxima are summed; a second one is of the negated reading
//   read(surface)          its reading as a share of the limit, and the gradient at its corners
// For most gauges the surface is just the displacements.
#pragma once

#include <cmath>

#include "core/base/transfer.hpp"
#include "core/losses/limit.hpp"

namespace bumpfit {

template <class T, std::size_t kCorners>
struct Reading {
  T value;
  std::array<T, kCorners> gradient;
};

struct LimitForm {
  /// A cushion starts at this share of the limit.
  static constexpr double kCushionOnset = 0.75;

  double sharpness;  ///< This is the factor in the soft maximum's exponent.
  double stiffness;
  double onset;  ///< The penalty starts at this share of the limit.
  /// The loss also has this times the mean cube of the readings' excess over kCushionOnset. That
  /// slows each place before it meets the penalty, where one place would stop the steps of all.
  double cushion;

  LimitForm(std::size_t gauges, double relaxation, double cushion_weight = 0)
      : cushion(cushion_weight) {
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

  /// All the gauges that read less than this add nothing to the cushion, and under e^-20 to a sum
  /// that earns a penalty. That holds only for gauges with one side.
  [[nodiscard]] double least_reading() const {
    return min_of(onset - 20 / sharpness, cushion > 0 ? kCushionOnset : onset);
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

namespace limit_kernels {

template <std::size_t kSides>
struct Maxima {
  std::array<SoftMax, kSides> sides{};
  double steepest = 1e-30;  ///< No reading's gradient is larger than this at any corner.
  double squares = 0;       ///< These two sum powers of the excess over the cushion's onset.
  double cubes = 0;

  BUMPFIT_INLINE Maxima& operator+=(const Maxima& other) {
    for (std::size_t k = 0; k < kSides; ++k) sides[k] += other.sides[k];
    steepest = max_of(steepest, other.steepest);
    squares += other.squares;
    cubes += other.cubes;
    return *this;
  }
  /// The gradient is summed in integers, which give the same bits in any order. The gauges' shares
  /// of the force sum to 1 on a side, so this factor leaves room for every side and corner.
  [[nodiscard]] BUMPFIT_INLINE double to_integer() const { return 0x1p58 / steepest; }
};

/// The loss's derivative by the readings is `total` in all. A gauge's share of that is `of_maximum`
/// times its share of the soft maximum, and `of_cushion` times its squared excess.
struct Force {
  double total = 0;
  double of_maximum = 0;
  double of_cushion = 0;
};

BUMPFIT_INLINE double over_cushion(double reading) {
  return max_of(reading - LimitForm::kCushionOnset, 0.0);
}

BUMPFIT_INLINE double sign_of(std::size_t side) { return side == 0 ? 1 : -1; }

template <class Gauge, class Input>
struct Measure {
  View<const Gauge> gauges;
  Input surface;
  double sharpness, least_reading;

  BUMPFIT_INLINE Maxima<Gauge::kSides> operator()(std::size_t i) const {
    const auto reading = gauges[i].read(surface);
    Maxima<Gauge::kSides> own;
    if (reading.value < least_reading) return own;
    for (std::size_t k = 0; k < Gauge::kSides; ++k)
      own.sides[k] = {sign_of(k) * sharpness * reading.value, 1};
    for (const double part : reading.gradient) own.steepest = max_of(own.steepest, absolute(part));
    own.squares = over_cushion(reading.value) * over_cushion(reading.value);
    own.cubes = own.squares * over_cushion(reading.value);
    return own;
  }
};

/// It runs as one item.
template <std::size_t kSides>
struct Penalize {
  View<const Maxima<kSides>> maxima;
  LimitForm form;
  double gauges, weight;
  View<double> value;
  View<Force> force;

  BUMPFIT_INLINE void operator()(std::size_t) const {
    double excess = -form.onset;
    const Maxima<kSides> all = maxima[0];
    for (const SoftMax& side : all.sides)
      excess += (side.peak + std::log(side.sum / gauges)) / form.sharpness;
    excess = max_of(excess, 0.0);
    value.set(0, form.stiffness * excess * excess + form.cushion * all.cubes / gauges);
    const double of_maximum = 2 * weight * form.stiffness * excess;
    const double of_cushion = 3 * weight * form.cushion / gauges;
    const double total = of_maximum + of_cushion * all.squares;
    force.set(0, total > 0 && is_finite(total)
                     ? Force{total, of_maximum / total, of_cushion / total}
                     : Force{});
  }
};

/// Adds each gauge's gradient, times its share of the force, to `sums`.
template <class Gauge, class Input>
struct Adjoint {
  Measure<Gauge, Input> measure;
  View<const Maxima<Gauge::kSides>> maxima;
  View<const Force> force;
  View<std::int64_t> sums;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const Force pull = force[0];
    if (pull.total == 0) return;
    const Gauge gauge = measure.gauges[i];
    const auto reading = gauge.read(measure.surface);
    if (reading.value < measure.least_reading) return;
    const Maxima<Gauge::kSides> all = maxima[0];
    double by_reading = pull.of_cushion * over_cushion(reading.value) * over_cushion(reading.value);
    for (std::size_t k = 0; k < Gauge::kSides; ++k) {
      const SoftMax side = all.sides[k];
      const double share =
          SoftMax::faded(sign_of(k) * measure.sharpness * reading.value - side.peak);
      if (share > 0) by_reading += sign_of(k) * pull.of_maximum * share / side.sum;
    }
    if (by_reading == 0) return;
    by_reading *= all.to_integer();
    BUMPFIT_UNROLL
    for (std::size_t k = 0; k < Gauge::kCorners; ++k) {
      const Index vertex = gauge.vertices()[k];
      if (vertex == MovingSurface::kStill) continue;
      add_atomically(sums.atomic(vertex),
                     static_cast<std::int64_t>(by_reading * reading.gradient[k]));
    }
  }
};

/// Adds the sums times the force to the gradient, and clears them.
template <std::size_t kSides, class Real>
struct Collect {
  View<const Maxima<kSides>> maxima;
  View<const Force> force;
  View<std::int64_t> sums;
  View<Real> gradient;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const auto sum = static_cast<double>(sums[i]);
    if (sum == 0) return;
    gradient.add(i, static_cast<Real>(sum * force[0].total / maxima[0].to_integer()));
    sums.set(i, 0);
  }
};

}  // namespace limit_kernels

/// The penalty of one limit, on a device.
template <class Exec, std::size_t kSides>
class LimitPenalty {
 public:
  LimitPenalty(Exec& exec, std::size_t points, double weight)
      : exec_(exec),
        weight_(weight),
        maxima_(allocate<limit_kernels::Maxima<kSides>>(exec, 1)),
        force_(allocate<limit_kernels::Force>(exec, 1)),
        sums_(allocate<std::int64_t>(exec, points)) {
    exec.fill(sums_.view(), std::int64_t{0});
  }

  /// The soft maximum is of `count` gauges. Those that are known to read less than the form's least
  /// may be left out of `gauges`.
  template <class Gauge, class Input, class Real>
  void evaluate(LimitForm form, View<const Gauge> gauges, std::size_t count, const Input& surface,
                View<Real> gradient, View<double> value) {
    using namespace limit_kernels;
    form.sharpness *= kSides;
    const Measure<Gauge, Input> measure{gauges, surface, form.sharpness,
                                        kSides == 1 ? form.least_reading() : -kInfinity};
    const View<Force> force = force_.view();
    exec_.sum(gauges.size(), measure, maxima_.view());
    exec_.for_each(1, Penalize<kSides>{maxima_.view(), form, static_cast<double>(count), weight_,
                                       value, force});
    if (Exec::kIsHost && force[0].total == 0) return;
    exec_.for_each(gauges.size(),
                   Adjoint<Gauge, Input>{measure, maxima_.view(), force, sums_.view()});
    exec_.for_each(gradient.size(),
                   Collect<kSides, Real>{maxima_.view(), force, sums_.view(), gradient});
  }

 private:
  Exec& exec_;
  double weight_;
  Buffer<Exec, limit_kernels::Maxima<kSides>> maxima_;
  Buffer<Exec, limit_kernels::Force> force_;
  Buffer<Exec, std::int64_t> sums_;
};

template <class Gauge>
struct GaugeLimit : Loss {
  std::vector<Gauge> gauges;
  std::size_t points;
  Stiffness per_square;  ///< This is the stiffness of the mean square reading.

  GaugeLimit(std::vector<Gauge> all, std::size_t moving_points, Stiffness of_readings)
      : gauges(std::move(all)), points(moving_points), per_square(of_readings) {}

  /// A limit that is met has no stiffness, but steps and new bumps must not run far into it.
  [[nodiscard]] Stiffness stiffness(LossForm) const override {
    constexpr double kUsualForce = 0.1;
    return {kUsualForce * per_square.height, kUsualForce * per_square.slope,
            kUsualForce * per_square.curvature};
  }

  template <class Exec, class Real>
  struct Operator {
    Exec& exec;
    const GaugeLimit& loss;
    double weight;
    Mirror<Exec, Gauge> gauges{exec, loss.gauges};
    LimitPenalty<Exec, Gauge::kSides> penalty{exec, loss.points, weight};
    double relaxation = 0;

    void set_form(LossForm form) { relaxation = form.relaxation; }

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
      const std::size_t count = loss.gauges.size();
      penalty.evaluate({count, relaxation}, gauges.view(), count, displacement, gradient, value);
    }
  };
};

}  // namespace bumpfit
