// A limit on how near each other the bumps' centers come.
#pragma once

#include <bit>
#include <cmath>

#include "core/base/atomics.hpp"
#include "core/base/transfer.hpp"
#include "core/losses/limit.hpp"

namespace bumpfit {

/// A hash table of square cells as wide as the reach, each with a linked list of its centers.
struct CenterTable {
  struct Entry {
    Point center;
    Index column, row;
    std::uint64_t next;  ///< It is widened to leave no padding.
  };

  View<Index> heads;  ///< Their number is a power of two.
  View<Entry> entries;

  /// Neighbouring cells of a row take neighbouring places, which suits the cache.
  [[nodiscard]] BUMPFIT_INLINE std::size_t slot(Index column, Index row) const {
    constexpr Index kMixer = 2654435761;  // This prime is near 2^32 over the golden ratio.
    return (column + row * kMixer) & (heads.size() - 1);
  }
};

struct ListCentersKernel {
  View<const Bump> bumps;
  Point origin;
  double reach;
  CenterTable table;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    // Centers beyond this many cells share the outermost ones, which is slower and as correct.
    constexpr double kFarthest = 1 << 30;
    const Point center = bumps[i].center - origin;
    const auto cell = [&](double x) {
      return is_finite(x) ? static_cast<Index>(
                                kFarthest + clamped(std::floor(x / reach), -kFarthest, kFarthest))
                          : 0;
    };
    const Index column = cell(center.x);
    const Index row = cell(center.y);
    table.entries.set(i, {center, column, row,
                          exchange_atomically(table.heads.atomic(table.slot(column, row)),
                                              static_cast<Index>(i))});
  }
};

/// Returns half of the cost of a bump's pairs, and adds its center's gradient.
struct SpacingKernel {
  CenterTable table;
  double reach, stiffness, weight;
  View<BumpGradient> gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    // The lists come in any order, so their terms are summed as integers. Each is at most this,
    // which leaves room for half a million centers in one place.
    constexpr double kUnit = 0x1p44;
    const auto whole = [](double term) { return static_cast<std::int64_t>(kUnit * term); };
    const CenterTable::Entry own = table.entries[i];
    std::array<std::int64_t, 3> sums{};
    for (Index near = 0; near < 9; ++near) {
      const Index column = own.column + near % 3 - 1;
      const Index row = own.row + near / 3 - 1;
      for (std::uint64_t next = table.heads[table.slot(column, row)]; next != kNoIndex;) {
        const std::uint64_t k = next;
        const CenterTable::Entry other = table.entries[k];
        next = other.next;
        const Point apart = own.center - other.center;
        if (k == i || other.column != column || other.row != row ||
            !(dot(apart, apart) < reach * reach))
          continue;
        const double distance = length(apart);
        const double overlap = 1 - distance / reach;
        const Point away = distance > 0 ? 1 / distance * apart : Point{k < i ? 1.0 : -1.0, 0};
        sums[0] += whole(overlap * away.x);
        sums[1] += whole(overlap * away.y);
        sums[2] += whole(overlap * overlap);
      }
    }
    BumpGradient sum = gradient[i];
    sum.center = sum.center - 2 * weight * stiffness / reach / kUnit *
                                  Point{static_cast<double>(sums[0]), static_cast<double>(sums[1])};
    gradient.set(i, sum);
    return stiffness / 2 / kUnit * static_cast<double>(sums[2]);
  }
};

struct SpacingLimit final : Loss {
  static const LossType kType;

  double least;
  Point origin;

  SpacingLimit(double bound, Point middle) : least(bound), origin(middle) {}
  [[nodiscard]] Stiffness stiffness(LossForm) const override { return {}; }

  template <class Exec, class Real>
  struct Operator {
    Exec& exec;
    const SpacingLimit& loss;
    double weight;
    Array<Exec, Index> heads{};
    Array<Exec, CenterTable::Entry> entries{};
    double relaxation = 0;

    void set_form(LossForm form) { relaxation = form.relaxation; }

    void reserve_bumps(std::size_t count) {
      if (count <= entries.view().size() && heads.view().size() > 0) return;
      exec.forget_recording();
      entries.resize(exec, count);
      heads.resize(exec, std::bit_ceil(2 * count));
    }

    void evaluate_bumps(View<const Bump> bumps, View<BumpGradient> gradient, View<double> value) {
      // The penalty yields a little, so it starts this far out and is this stiff.
      constexpr double kMargin = 1.01;
      constexpr double kStiffness = 30;
      // Early in a run the centers must be able to pass each other.
      constexpr double kMostRelaxedFactor = 1e-3;
      const double stiffness = kStiffness * std::pow(kMostRelaxedFactor, relaxation);
      const double reach = kMargin * loss.least;
      const CenterTable table{heads.view(), entries.view()};
      exec.fill(table.heads, kNoIndex);
      exec.for_each(bumps.size(), ListCentersKernel{bumps, loss.origin, reach, table});
      exec.sum(bumps.size(), SpacingKernel{table, reach, stiffness, weight, gradient}, value);
    }
  };
};

}  // namespace bumpfit
