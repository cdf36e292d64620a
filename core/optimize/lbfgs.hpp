// L-BFGS (Nocedal, 1980) with one evaluation a step and nothing for the host to decide. A step that
// does not lower the objective is taken again, shorter. The two loops of the recursion run on dot
// products, so that a step sums over the rows only twice.
#pragma once

#include "core/base/atomics.hpp"
#include "core/base/view.hpp"
#include "core/optimize/state.hpp"

namespace bumpfit {

/// The part of a step's state that all rows share.
struct StepControl {
  Progress progress;
  Schedule schedule;
  bool improved = false;  ///< The state just evaluated is the best so far.
  StepSize size{};
};

/// A block, with its BlockState in the executor's memory.
template <class Block>
struct BlockViews {
  using Vector = typename Block::Vector;

  Block block;
  View<typename Block::Row> best;
  View<AdamState<Block::kSize>> adam;
  View<typename Block::Row> base;
  View<typename Block::Metric> metric;
  View<Vector> vectors;

  [[nodiscard]] BUMPFIT_INLINE std::size_t size() const { return best.size(); }
  // These give places in `vectors`. The gradient at the base comes first, at i itself.
  [[nodiscard]] BUMPFIT_INLINE std::size_t direction(std::size_t i) const { return size() + i; }
  [[nodiscard]] BUMPFIT_INLINE std::size_t s(int k, std::size_t i) const {
    return (2 + k) * size() + i;
  }
  [[nodiscard]] BUMPFIT_INLINE std::size_t y(int k, std::size_t i) const {
    return s(LbfgsControl::kPairs + k, i);
  }

  /// Counts a row that is no longer finite, since the objective might not show it.
  BUMPFIT_INLINE void store(std::size_t i, const typename Block::Row& row,
                            View<Index> failures) const {
    if (!Block::is_computable(row)) add_atomically(failures.atomic(0), Index{1});
    block.rows.set(i, row);
  }
};

namespace lbfgs {

inline constexpr int kPairs = LbfgsControl::kPairs;

/// This holds one product for each pair, and then s . y and y . metric y of the newest.
struct Dots {
  std::array<double, kPairs + 2> at{};

  BUMPFIT_INLINE Dots& operator+=(const Dots& other) {
    for (std::size_t k = 0; k < at.size(); ++k) at[k] += other.at[k];
    return *this;
  }
};

struct Shared {
  View<LbfgsControl> control;
  View<Dots> dots;
  View<double> s_dot_y;  ///< It is indexed by older * kPairs + newer.
  View<double> s_dot_g;
  View<double> coefficients;  ///< The first loop leaves those of the y's, the second of the s's.

  /// A pair without a positive curvature is left out.
  [[nodiscard]] BUMPFIT_INLINE bool is_used(int k) const { return s_dot_y[k * kPairs + k] > 0; }
  [[nodiscard]] BUMPFIT_INLINE double over_curvature(int k, double value) const {
    return is_used(k) ? value / s_dot_y[k * kPairs + k] : 0;
  }
};

/// Accepts or rejects the last step. It runs as one item, as do the two loops.
struct Decide {
  Shared v;
  View<const StepControl> step;
  std::size_t rows;

  BUMPFIT_INLINE void operator()(std::size_t) const {
    // A rejected step is mostly far too long, so it shrinks by more than the usual half.
    constexpr double kRetreat = 0.3;
    // If even this share of a step fails, the history is misleading and is dropped.
    constexpr double kShortest = 1e-3;
    // Each row counts as holding at least this part of an even share of the objective.
    constexpr double kLeastEnergyShare = 0.1;
    const StepControl c = step[0];
    LbfgsControl now = v.control[0];
    now.accepted = c.improved || !now.has_base;
    now.adds_pair = now.accepted && now.has_base;
    now.has_base = true;
    now.length = now.accepted ? 1 : kRetreat * now.length;
    if (now.accepted) {
      now.newest = (now.newest + 1) % kPairs;
      now.least_energy =
          kLeastEnergyShare * c.size.residual * c.size.residual / static_cast<double>(rows);
    } else if (now.length < kShortest) {
      bool had_history = false;
      for (int k = 0; k < kPairs; ++k) {
        had_history = had_history || v.s_dot_y[k * kPairs + k] > 0;
        v.s_dot_y.set(k * kPairs + k, 0);
      }
      // With no history to drop, the same steps would fail again, as they do against a stiff limit.
      if (!had_history) now.scale *= kShortest;
      now.length = 1;
    }
    v.control.set(0, now);
  }
};

/// Takes an accepted state as the base, and returns every s . gradient.
template <class Rows>
struct Record {
  Shared v;
  Rows rows;

  BUMPFIT_INLINE Dots operator()(std::size_t item) const {
    const LbfgsControl now = v.control[0];
    if (!now.accepted) return {};
    return rows.at(item, [&](const auto& b, std::size_t i) {
      Dots dots;
      const auto row = b.block.rows[i];
      const auto [gradient, metric] = b.block.linearize(i, now.least_energy);
      if (now.adds_pair) {
        const auto move = b.block.difference(row, b.base[i]);
        auto change = gradient;
        change.add(-1, b.vectors[i]);
        b.vectors.set(b.s(now.newest, i), move);
        b.vectors.set(b.y(now.newest, i), change);
        dots.at[kPairs] = dot(move, change);
        dots.at[kPairs + 1] = dot(change, metric.times(change));
      }
      b.base.set(i, row);
      b.vectors.set(i, gradient);
      b.metric.set(i, metric);
      for (int k = 0; k < kPairs; ++k) {
        if (k == now.newest || v.is_used(k)) dots.at[k] = dot(b.vectors[b.s(k, i)], gradient);
      }
      return dots;
    });
  }
};

struct FirstLoop {
  Shared v;
  int pairs;  ///< Older pairs than these are left out from now on.

  BUMPFIT_INLINE void operator()(std::size_t) const {
    LbfgsControl now = v.control[0];
    const Dots dots = v.dots[0];
    for (int k = 0; k < kPairs && now.accepted; ++k) {
      const double product = k == now.newest ? dots.at[kPairs] : dots.at[k] - v.s_dot_g[k];
      v.s_dot_y.set(k * kPairs + now.newest, product);
      v.s_dot_g.set(k, dots.at[k]);
    }
    const int expired = (now.newest + kPairs - pairs) % kPairs;
    if (pairs < kPairs) v.s_dot_y.set(expired * kPairs + expired, 0);
    if (dots.at[kPairs] > 0 && dots.at[kPairs + 1] > 0) {
      now.scale = dots.at[kPairs] / dots.at[kPairs + 1];
      v.control.set(0, now);
    }
    for (int age = 0; age < kPairs; ++age) {
      const int k = (now.newest + kPairs - age) % kPairs;
      double product = v.s_dot_g[k];
      for (int step = 1; step <= age; ++step) {
        const int newer = (k + step) % kPairs;
        product -= v.coefficients[newer] * v.s_dot_y[k * kPairs + newer];
      }
      v.coefficients.set(k, v.over_curvature(k, product));
    }
  }
};

/// Applies the metric between the loops, and returns every y . the result.
template <class Rows>
struct Precondition {
  Shared v;
  Rows rows;

  BUMPFIT_INLINE Dots operator()(std::size_t item) const {
    return rows.at(item, [&](const auto& b, std::size_t i) {
      auto rest = b.vectors[i];
      for (int k = 0; k < kPairs; ++k) {
        if (v.is_used(k)) rest.add(-v.coefficients[k], b.vectors[b.y(k, i)]);
      }
      decltype(rest) direction;
      direction.add(v.control[0].scale, b.metric[i].times(rest));
      b.vectors.set(b.direction(i), direction);
      Dots dots;
      for (int k = 0; k < kPairs; ++k) {
        if (v.is_used(k)) dots.at[k] = dot(b.vectors[b.y(k, i)], direction);
      }
      return dots;
    });
  }
};

struct SecondLoop {
  Shared v;

  BUMPFIT_INLINE void operator()(std::size_t) const {
    const int oldest = v.control[0].newest + 1;
    const Dots dots = v.dots[0];
    for (int rank = 0; rank < kPairs; ++rank) {
      const int k = (oldest + rank) % kPairs;
      double product = dots.at[k];
      for (int step = 0; step < rank; ++step) {
        const int older = (oldest + step) % kPairs;
        product += v.coefficients[older] * v.s_dot_y[older * kPairs + k];
      }
      v.coefficients.add(k, -v.over_curvature(k, product));
    }
  }
};

template <class Rows>
struct Move {
  Shared v;
  Rows rows;
  View<Index> failures;

  BUMPFIT_INLINE void operator()(std::size_t item) const {
    rows.at(item, [&](const auto& b, std::size_t i) {
      auto direction = b.vectors[b.direction(i)];
      for (int k = 0; k < kPairs; ++k) {
        if (v.is_used(k)) direction.add(v.coefficients[k], b.vectors[b.s(k, i)]);
      }
      decltype(direction) step;
      step.add(-v.control[0].length, direction);
      b.store(i, b.block.retract(b.base[i], step), failures);
    });
  }
};

/// The blocks' gradients must be those of the state that `control` describes.
template <class Exec, class Rows>
void step(Exec& exec, const Shared& shared, const Rows& rows, View<const StepControl> control,
          View<Index> failures, int pairs) {
  exec.for_each(1, Decide{shared, control, rows.size()});
  exec.sum(rows.size(), Record<Rows>{shared, rows}, shared.dots);
  exec.for_each(1, FirstLoop{shared, pairs});
  exec.sum(rows.size(), Precondition<Rows>{shared, rows}, shared.dots);
  exec.for_each(1, SecondLoop{shared});
  exec.for_each(rows.size(), Move<Rows>{shared, rows, failures});
}

}  // namespace lbfgs

}  // namespace bumpfit
