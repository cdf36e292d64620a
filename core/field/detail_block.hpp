// Corrections to the detail as a block of parameters, on the coarser levels of its pyramid.
#pragma once

#include "core/field/detail_pyramid.hpp"
#include "core/optimize/parameter_block.hpp"

namespace bumpfit {

/// A row is a run of corrections, in displacements. Floats suffice, since a stage's corrections are
/// small.
struct DetailBlock {
  static constexpr int kSize = DetailLevel::kRowSize;
  using Vector = Coordinates<kSize, float>;
  using Row = Vector;

  struct Metric {
    Vector diagonal;

    [[nodiscard]] BUMPFIT_INLINE Vector times(Vector vector) const {
      for (int k = 0; k < kSize; ++k) vector.at[k] *= diagonal.at[k];
      return vector;
    }
  };

  View<Row> rows;
  View<const Vector> gradients;
  View<const Metric> metrics;

  /// A correction that is not finite always shows in the losses.
  static BUMPFIT_INLINE bool is_computable(const Row&) { return true; }

  template <class Direction>
  [[nodiscard]] BUMPFIT_INLINE Row step(std::size_t i, StepSize size,
                                        const Direction& direction) const {
    Row row = rows[i];
    for (int k = 0; k < kSize; ++k)
      row.at[k] +=
          static_cast<float>(size.rate * size.global_unit * direction(k, gradients[i].at[k]));
    return row;
  }

  [[nodiscard]] BUMPFIT_INLINE Linearization<Vector, Metric> linearize(std::size_t i,
                                                                       double) const {
    return {gradients[i], metrics[i]};
  }
  static BUMPFIT_INLINE Vector difference(Row to, const Row& from) {
    to.add(-1, from);
    return to;
  }
  static BUMPFIT_INLINE Row retract(Row row, const Vector& step) {
    row.add(1, step);
    return row;
  }
};

/// Sets a pyramid to the corrections, and to 0 beyond them.
template <class Real>
struct CorrectKernel {
  View<const DetailBlock::Row> corrections;
  View<Real> pyramid;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const DetailBlock::Row row = i < corrections.size() ? corrections[i] : DetailBlock::Row{};
    std::array<Real, DetailBlock::kSize> values;
    for (int k = 0; k < DetailBlock::kSize; ++k) values[k] = row.at[k];
    pyramid.store(i * DetailBlock::kSize, values);
  }
};

template <class Real>
struct CorrectAdjointKernel {
  View<const Real> by_pyramid;
  View<DetailBlock::Vector> by_corrections;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const auto values = by_pyramid.template load<DetailBlock::kSize>(i * DetailBlock::kSize);
    DetailBlock::Vector row;
    for (int k = 0; k < DetailBlock::kSize; ++k) row.at[k] = static_cast<float>(values[k]);
    by_corrections.set(i, row);
  }
};

/// Returns a pyramid that holds the amplitudes, as displacements, in its finest level.
std::vector<double> pyramid_of(const FieldModel& model, const std::vector<double>& amplitudes);

/// Returns a pyramid's finest level, times `factor`.
std::vector<double> finest_of(const FieldModel& model, const std::vector<double>& pyramid,
                              double factor);

/// Returns the amplitudes with the corrections added, in double.
std::vector<double> corrected(const FieldModel& model, const std::vector<double>& amplitudes,
                              const std::vector<DetailBlock::Row>& corrections);

/// Returns the inverse of the stiffness of each amplitude on its own. `cover` is the gradient that
/// the pyramid has for the mean of the displacements, on the levels that are wanted.
std::vector<DetailBlock::Metric> detail_metrics(const FieldModel& model, const Stiffness& stiffness,
                                                const std::vector<double>& cover);

/// Returns the gradient by the levels that move, under some corrections.
using DetailGradientAt = std::function<std::vector<float>(const std::vector<DetailBlock::Row>&)>;

/// Scales the metrics to the stiffness that the objective shows at each place. A poor start has an
/// objective of about `unit`.
std::vector<DetailBlock::Metric> measured_metrics(const DetailLattice& lattice,
                                                  std::vector<DetailBlock::Metric> metrics,
                                                  double unit, const DetailGradientAt& gradient_at);

/// Returns the amplitudes that are in effect, which on a ring are tied at its seam.
std::vector<double> closed_round(const DetailLattice& lattice, std::vector<double> amplitudes);

}  // namespace bumpfit
