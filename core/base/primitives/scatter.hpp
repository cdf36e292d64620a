// Differentiable scatter-reduce of scalars or rows, on any executor.
#pragma once

#include <cstddef>

#include "bumpfit/primitives.hpp"
#include "core/base/view.hpp"

namespace bumpfit {

/// Row r of `source` goes to row index[r] of `destination`. Rows hold `width` values.
struct Scatter {
  ScatterOp op;
  std::size_t width;
  View<const double> source;
  View<const Index> index;
  View<const double> destination;
  View<double> result;  ///< It has the destination's shape.
  View<Index> shares;   ///< It counts the sources of each mean, or the ties of a min or max.

  [[nodiscard]] BUMPFIT_INLINE std::size_t place_of(std::size_t i) const {
    return width == 1 ? index[i] : index[i / width] * width + i % width;
  }
  [[nodiscard]] BUMPFIT_INLINE bool selects() const {
    return op == ScatterOp::kMin || op == ScatterOp::kMax;
  }
};

namespace scatter_kernels {

/// A NaN wins, so that it shows in the result.
struct Extreme {
  bool highest;
  BUMPFIT_INLINE double operator()(double held, double offered) const {
    const bool better = highest ? offered > held : offered < held;
    return better || std::isnan(offered) ? offered : held;
  }
};

struct Start {
  Scatter s;
  BUMPFIT_INLINE void operator()(std::size_t i) const {
    s.result.set(i, s.op == ScatterOp::kMean ? 0 : s.destination[i]);
    s.shares.set(i, 0);
  }
};

struct Combine {
  Scatter s;
  BUMPFIT_INLINE void operator()(std::size_t i) const {
    if (s.selects()) {
      combine_atomically(s.result.atomic(s.place_of(i)), s.source[i],
                         Extreme{s.op == ScatterOp::kMax});
    } else {
      sum_atomically(s.result.atomic(s.place_of(i)), s.source[i]);
    }
  }
};

struct CountShares {
  Scatter s;
  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const std::size_t place = s.place_of(i);
    if (s.selects() && s.source[i] != s.result[place]) return;
    add_atomically(s.shares.atomic(place), Index{1});
  }
};

struct Finish {
  Scatter s;
  BUMPFIT_INLINE void operator()(std::size_t i) const {
    if (s.op == ScatterOp::kMean) {
      s.result.set(i, s.shares[i] == 0 ? s.destination[i] : s.result[i] / s.shares[i]);
    } else if (s.destination[i] == s.result[i]) {
      s.shares.add(i, 1);
    }
  }
};

struct PullToSource {
  Scatter s;
  View<const double> upstream;
  View<double> gradient;
  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const std::size_t place = s.place_of(i);
    if (s.selects() && s.source[i] != s.result[place]) return;
    gradient.add(i, s.op == ScatterOp::kAdd ? upstream[place] : upstream[place] / s.shares[place]);
  }
};

struct PullToDestination {
  Scatter s;
  View<const double> upstream;
  View<double> gradient;
  BUMPFIT_INLINE void operator()(std::size_t i) const {
    if (s.selects()) {
      if (s.destination[i] == s.result[i]) gradient.add(i, upstream[i] / s.shares[i]);
    } else if (s.op == ScatterOp::kAdd || s.shares[i] == 0) {
      gradient.add(i, upstream[i]);
    }
  }
};

}  // namespace scatter_kernels

/// Fills s.result, and s.shares for the adjoints.
template <class Exec>
void scatter_reduce(Exec& exec, const Scatter& s) {
  exec.for_each(s.result.size(), scatter_kernels::Start{s});
  exec.scatter(s.source.size(), scatter_kernels::Combine{s});
  if (s.op == ScatterOp::kAdd) return;
  exec.scatter(s.source.size(), scatter_kernels::CountShares{s});
  exec.for_each(s.result.size(), scatter_kernels::Finish{s});
}

/// Call it after scatter_reduce. Ties share the gradient evenly, the destination among them.
template <class Exec>
void scatter_reduce_source_adjoint(Exec& exec, const Scatter& s, In<double> result_gradient,
                                   View<double> source_gradient) {
  exec.for_each(s.source.size(),
                scatter_kernels::PullToSource{s, result_gradient, source_gradient});
}

}  // namespace bumpfit
