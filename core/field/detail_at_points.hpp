// Evaluates the detail at points that may lie anywhere in its box.
#pragma once

#include <algorithm>
#include <span>

#include "core/field/detail_pyramid.hpp"

namespace bumpfit {
namespace detail_kernels {

/// A run is this many cells of a row. One item works on all of its points, in the order of their y.
inline constexpr int kRunCells = 8;
/// A run reaches this many amplitudes in each of four rows.
inline constexpr int kRunWidth = kRunCells + 3;
/// One more makes whole vectors of them.
template <class Real>
using RunLine = std::array<Real, kRunWidth + 1>;

template <class Real>
struct Sample {
  Index point;
  int cell;  ///< It counts from the start of the run.
  Real x, y;
};

template <class Real>
struct Runs {
  DetailLevel level;
  int across;
  View<const Index> first;
  View<const Sample<Real>> samples;
};

template <class Real>
struct Evaluate {
  Runs<Real> runs;
  View<const Real> amplitudes;
  View<const Real> base;
  View<Real> displacement;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const std::size_t corner = runs.level.place(static_cast<int>(i) % runs.across * kRunCells,
                                                static_cast<int>(i) / runs.across);
    const std::size_t stride = runs.level.place(0, 1) - runs.level.place(0, 0);
    // Sums of small differences round less, and a caustic shows the last bit of a displacement.
    const Real level = amplitudes[corner + stride + 1];

    // The points of a grid come in rows, and a row shares its mix of the four lines.
    RunLine<Real> mix{};
    Real row = -kInfinity;
    for (Index k = runs.first[i], end = runs.first[i + 1]; k < end; ++k) {
      const Sample<Real> sample = runs.samples[k];
      if (sample.y != row) {
        row = sample.y;
        const Four<Real> up = spline_weights(row);
        mix = {};
        BUMPFIT_UNROLL
        for (int j = 0; j < 4; ++j) {
          const RunLine<Real> line = amplitudes.template load<kRunWidth + 1>(corner + j * stride);
          for (std::size_t m = 0; m < mix.size(); ++m) mix[m] += (line[m] - level) * up[j];
        }
      }
      const Four<Real> terms = load_four(&mix[sample.cell]) * spline_weights(sample.x);
      displacement.set(sample.point, (base[sample.point] + level) +
                                         ((terms[0] + terms[2]) + (terms[1] + terms[3])));
    }
  }
};

template <class Real>
struct EvaluateAdjoint {
  Runs<Real> runs;
  View<const Real> displacement_gradient;
  View<RunLine<Real>> sums;  ///< Each run has four, one for each row of amplitudes.

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    struct Cell {
      Four<Real> sums;
    };
    for (int j = 0; j < 4; ++j) sums.set(4 * i + j, {});
    for (Index k = runs.first[i], end = runs.first[i + 1]; k < end;) {
      // Each cell has sums of its own, as overlapping ones would stall the stores.
      std::array<Cell, kRunCells> cells{};
      const Real row = runs.samples[k].y;
      for (; k < end; ++k) {
        const Sample<Real> sample = runs.samples[k];
        if (sample.y != row) break;
        Four<Real>& own = cells[sample.cell].sums;
        own = own + spline_weights(sample.x) * displacement_gradient[sample.point];
      }
      RunLine<Real> mix{};
      BUMPFIT_UNROLL
      for (int m = 0; m < 4 * kRunCells; ++m) mix[m / 4 + m % 4] += cells[m / 4].sums[m % 4];
      const Four<Real> up = spline_weights(row);
      BUMPFIT_UNROLL
      for (int j = 0; j < 4; ++j) {
        RunLine<Real> line = sums[4 * i + j];
        for (std::size_t m = 0; m < mix.size(); ++m) line[m] += mix[m] * up[j];
        sums.set(4 * i + j, line);
      }
    }
  }
};

/// An item collects kRunCells amplitudes of a row from the runs that reach them.
template <class Real>
struct Collect {
  Runs<Real> runs;
  View<const RunLine<Real>> sums;
  View<Real> gradient;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const int run = static_cast<int>(i) % (runs.across + 1);
    const int y = static_cast<int>(i) / (runs.across + 1);
    std::array<Real, kRunCells> total{};
    for (int row = max_of(y - 3, 0); row <= min_of(y, runs.level.rows - 4); ++row) {
      const std::size_t own = 4 * static_cast<std::size_t>(row * runs.across + run) + y - row;
      const RunLine<Real> here = run < runs.across ? sums[own] : RunLine<Real>{};
      const RunLine<Real> before = run > 0 ? sums[own - 4] : RunLine<Real>{};
      for (int m = 0; m < kRunCells; ++m) total[m] += here[m];
      for (int m = 0; m < 3; ++m) total[m] += before[kRunCells + m];
    }
    for (int m = 0; m < kRunCells && run * kRunCells + m < runs.level.columns; ++m)
      gradient.set(runs.level.place(run * kRunCells + m, y), total[m]);
  }
};

}  // namespace detail_kernels

template <class Exec, class Real>
class DetailAtPoints {
 public:
  DetailAtPoints(Exec& exec, const FieldModel& model, const DetailLevel& level)
      : exec_(exec),
        level_(level),
        across_(
            static_cast<int>(divide_up(model.shape.detail.columns, detail_kernels::kRunCells))) {
    using namespace detail_kernels;
    const DetailLattice& lattice = model.shape.detail;
    std::vector<Sample<Real>> samples(model.points.size());
    std::vector<Index> run_of(samples.size());
    for (Index i = 0; i < samples.size(); ++i) {
      const Point p = lattice.in_cells(model.points[i], model.scales.origin);
      const int x = floor_within(p.x, 0, lattice.columns - 1);
      const int y = floor_within(p.y, 0, lattice.rows - 1);
      samples[i] = {i, x % kRunCells, static_cast<Real>(p.x - x), static_cast<Real>(p.y - y)};
      run_of[i] = y * across_ + x / kRunCells;
    }
    const std::size_t runs = static_cast<std::size_t>(across_) * lattice.rows;
    const Groups groups = group_by(samples.size(), runs, [&](std::size_t i) { return run_of[i]; });
    std::vector<Sample<Real>> sorted = mapped(groups.places, [&](Index i) { return samples[i]; });
    for (std::size_t run = 0; run < runs; ++run) {
      const std::span own(sorted.begin() + groups.first[run],
                          sorted.begin() + groups.first[run + 1]);
      if (!std::ranges::is_sorted(own, {}, &Sample<Real>::y))
        std::ranges::stable_sort(own, {}, &Sample<Real>::y);
    }
    first_ = upload(exec, groups.first);
    samples_ = upload(exec, sorted);
    sums_ = allocate<RunLine<Real>>(exec, 4 * runs);
  }

  /// Sets `displacement` to `base`, which may be the same array, plus the pyramid's finest level.
  void forward(View<const Real> pyramid, View<const Real> base, View<Real> displacement) {
    exec_.for_each(first_.view().size() - 1,
                   detail_kernels::Evaluate<Real>{runs(), pyramid, base, displacement});
  }

  /// Sets the gradient by the finest level, and leaves its border as it is.
  void pull_back(View<const Real> displacement_gradient, View<Real> gradient) {
    using namespace detail_kernels;
    exec_.for_each(first_.view().size() - 1,
                   EvaluateAdjoint<Real>{runs(), displacement_gradient, sums_.view()});
    exec_.for_each(static_cast<std::size_t>(across_ + 1) * level_.rows,
                   Collect<Real>{runs(), sums_.view(), gradient});
  }

 private:
  detail_kernels::Runs<Real> runs() { return {level_, across_, first_.view(), samples_.view()}; }

  Exec& exec_;
  DetailLevel level_;
  int across_;
  Buffer<Exec, Index> first_;
  Buffer<Exec, detail_kernels::Sample<Real>> samples_;
  Buffer<Exec, detail_kernels::RunLine<Real>> sums_;
};

}  // namespace bumpfit
