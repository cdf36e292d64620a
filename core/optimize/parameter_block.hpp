// What the optimizers know of the parameters.
//
// A block is a list of rows, and a row is a few parameters that move together. A block type is a
// copyable struct of views in an executor's memory, with these members:
//   Row, kSize                 the type of a row, and the number of its coordinates
//   Vector                     the Coordinates of a row
//   rows                         a View<Row> of the present values
//   is_computable(row)         whether a row is still finite
// Adam needs:
//   step(i, size, direction)   row i after a step. direction(k, gradient) gives the move along
//                              coordinate k, about 1 in size, and the block chooses its unit.
// L-BFGS needs:
//   Metric                     a guess at a row's inverse Hessian, with times(coordinates)
//   linearize(i, least_energy) the gradient and the metric of row i, as a Linearization
//   difference(to, from)       the step between two rows
//   retract(row, step)         the row after a step, inside its bounds
#pragma once

#include <array>

#include "core/base/portable.hpp"

namespace bumpfit {

template <int kSize, class T = double>
struct Coordinates {
  std::array<T, kSize> at{};

  BUMPFIT_INLINE void add(double factor, const Coordinates& other) {
    for (int k = 0; k < kSize; ++k) at[k] += static_cast<T>(factor) * other.at[k];
  }
};

template <int kSize>
BUMPFIT_INLINE double dot(const Coordinates<kSize>& a, const Coordinates<kSize>& b) {
  double sum = 0;
  for (int k = 0; k < kSize; ++k) sum += a.at[k] * b.at[k];
  return sum;
}

/// Four partial sums let the compiler use vectors.
template <int kSize>
BUMPFIT_INLINE double dot(const Coordinates<kSize, float>& a, const Coordinates<kSize, float>& b) {
  static_assert(kSize % 4 == 0);
  std::array<float, 4> sums{};
  for (int k = 0; k < kSize; k += 4) {
    for (int j = 0; j < 4; ++j) sums[j] += a.at[k + j] * b.at[k + j];
  }
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

template <class Vector, class Metric>
struct Linearization {
  Vector gradient;
  Metric metric;
};

struct StepSize {
  double rate = 0;
  double residual = 0;     ///< This is the square root of the objective.
  double global_unit = 1;  ///< It scales the steps of a row that acts everywhere at once.
};

/// Joins the rows of several blocks into one range of items, so that one launch serves them all.
template <class First, class... Rest>
struct Concatenation {
  First first;
  Concatenation<Rest...> rest;

  explicit Concatenation(const First& part, const Rest&... others) : first(part), rest(others...) {}
  [[nodiscard]] BUMPFIT_INLINE std::size_t size() const { return first.size() + rest.size(); }

  /// Returns use(part, row) for the part that holds item i.
  template <class Use>
  [[nodiscard]] BUMPFIT_INLINE auto at(std::size_t i, const Use& use) const {
    return i < first.size() ? use(first, i) : rest.at(i - first.size(), use);
  }
};

template <class Last>
struct Concatenation<Last> : Last {
  explicit Concatenation(const Last& part) : Last(part) {}

  template <class Use>
  [[nodiscard]] BUMPFIT_INLINE auto at(std::size_t i, const Use& use) const {
    return use(static_cast<const Last&>(*this), i);
  }
};

}  // namespace bumpfit
