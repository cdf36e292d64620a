// The samples of a fitted profile as a block of parameters. See core/optimize/parameter_block.hpp.
#pragma once

#include "core/field/field.hpp"
#include "core/optimize/parameter_block.hpp"

namespace bumpfit {

/// Each sample is a row. The last has a gradient of 0, and so stays 0.
struct TableBlock {
  using Row = double;
  static constexpr int kSize = 1;
  using Vector = Coordinates<kSize>;

  /// A sample's gradient, and how strongly the objective answers to it under the present bumps.
  struct Guide {
    double gradient = 0;
    double curvature = 0;  ///< The objective grows by about this times the square of a change.
    double unit = 0;       ///< A change of this size is as strong as one of the profile's peak.
  };

  struct Metric {
    double diagonal = 0;

    [[nodiscard]] BUMPFIT_INLINE Vector times(const Vector& v) const {
      return {{diagonal * v.at[0]}};
    }
  };

  View<double> rows;
  View<const Guide> guides;

  static BUMPFIT_INLINE bool is_computable(double sample) { return is_finite(sample); }

  template <class Direction>
  [[nodiscard]] BUMPFIT_INLINE double step(std::size_t i, StepSize size,
                                           const Direction& direction) const {
    // An amplitude moves by this share of itself too.
    constexpr double kShare = 0.5;
    const Guide guide = guides[i];
    return rows[i] +
           size.rate * size.global_unit * kShare * guide.unit * direction(0, guide.gradient);
  }

  [[nodiscard]] BUMPFIT_INLINE Linearization<Vector, Metric> linearize(std::size_t i,
                                                                       double least_energy) const {
    const Guide guide = guides[i];
    if (guide.gradient == 0) return {};
    return {{{guide.gradient}},
            {0.5 / (guide.curvature + least_energy / (guide.unit * guide.unit))}};
  }

  static BUMPFIT_INLINE Vector difference(double to, double from) { return {{to - from}}; }
  static BUMPFIT_INLINE double retract(double sample, const Vector& step) {
    return sample + step.at[0];
  }
};

/// `gradient` is by each sample, and `peak` is the size of the largest at the start.
std::vector<TableBlock::Guide> table_guides(const std::vector<double>& gradient, double peak,
                                            const std::vector<Bump>& bumps, const StepRules& rules);

/// A table and the amplitudes share a factor that no loss sees. Where the amplitudes are free to
/// take it, this gives a fitted table the peak that it started with.
Field with_starting_peak(Field field, const FieldModel& model);

}  // namespace bumpfit
