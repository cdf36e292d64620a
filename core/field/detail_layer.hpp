// The detail as a differentiable layer, from its amplitudes to the displacement of each point and
// back.
//
// The amplitudes are the sum of a pyramid of lattices, each of which the next finer one represents
// exactly. An optimizer moves all levels at once, each by its own stiffness. That is the multilevel
// preconditioner of Bramble, Pasciak and Xu (1990), and it lets a wide shape move as fast as a
// narrow one.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/base/groups.hpp"
#include "core/base/transfer.hpp"
#include "core/field/field.hpp"

namespace bumpfit {

/// One lattice in the flat array that holds the pyramid, coarsest first.
struct DetailLevel {
  /// A border of zeros spares the kernels their tests for an edge.
  static constexpr int kBorder = 5;
  /// An optimizer takes this many amplitudes as a row.
  static constexpr int kRowSize = 16;

  std::size_t first = 0;
  int columns = 0;  ///< This counts the amplitudes.
  int rows = 0;
  bool is_ring = false;

  [[nodiscard]] BUMPFIT_INLINE std::size_t place(int x, int y) const {
    return first + static_cast<std::size_t>((y + kBorder) * (columns + 2 * kBorder) + x + kBorder);
  }
  [[nodiscard]] BUMPFIT_INLINE std::size_t count() const {
    return static_cast<std::size_t>(columns) * rows;
  }
  [[nodiscard]] std::size_t end() const {
    return divide_up(place(0, rows + kBorder), kRowSize) * kRowSize;
  }
};

/// Returns the levels, finest first.
inline std::vector<DetailLevel> detail_levels(const DetailLattice& lattice) {
  std::vector<DetailLevel> levels = {{0, lattice.columns + 3, lattice.rows + 3}};
  while (max_of(levels.back().columns, levels.back().rows) > 4)
    levels.push_back({0, levels.back().columns / 2 + 2, levels.back().rows / 2 + 2});
  for (std::size_t k = levels.size() - 1; k-- > 0;) levels[k].first = levels[k + 1].end();
  for (DetailLevel& level : levels) level.is_ring = lattice.is_ring();
  return levels;
}

namespace detail_kernels {

/// Adds a level to the next finer one. An item makes 2 x 2 amplitudes.
template <class Real>
struct Refine {
  DetailLevel coarse, fine;
  View<Real> values;

  [[nodiscard]] std::size_t count() const {
    return divide_up(fine.columns, 2) * divide_up(fine.rows, 2);
  }
  static BUMPFIT_INLINE std::array<Real, 2> halves(Real a, Real b, Real c) {
    return {Real(0.5) * (a + b), Real(0.125) * (a + c) + Real(0.75) * b};
  }

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const int across = (fine.columns + 1) / 2;
    const int x = static_cast<int>(i) % across;
    const int y = static_cast<int>(i) / across;
    std::array<std::array<Real, 2>, 3> lines;
    for (int k = 0; k < 3; ++k) {
      const auto line = values.template load<3>(coarse.place(x, y + k));
      lines[k] = halves(line[0], line[1], line[2]);
    }
    for (int dx = 0; dx < 2 && 2 * x + dx < fine.columns; ++dx) {
      const std::array<Real, 2> pair = halves(lines[0][dx], lines[1][dx], lines[2][dx]);
      values.add(fine.place(2 * x + dx, 2 * y), pair[0]);
      if (2 * y + 1 < fine.rows) values.add(fine.place(2 * x + dx, 2 * y + 1), pair[1]);
    }
  }
};

template <class Real>
struct RefineAdjoint {
  DetailLevel coarse, fine;
  View<Real> gradient;

  static BUMPFIT_INLINE Real mix(const std::array<Real, 5>& v) {
    return Real(0.125) * (v[0] + v[4]) + Real(0.5) * (v[1] + v[3]) + Real(0.75) * v[2];
  }

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const int x = static_cast<int>(i) % coarse.columns;
    const int y = static_cast<int>(i) / coarse.columns;
    std::array<Real, 5> lines;
    for (int k = 0; k < 5; ++k)
      lines[k] = mix(gradient.template load<5>(fine.place(2 * x - 3, 2 * y - 3 + k)));
    gradient.set(coarse.place(x, y), mix(lines));
  }
};

/// Gives the amplitudes that meet round a ring their mean. It is its own adjoint. An item is a row.
template <class Real>
struct CloseRing {
  DetailLevel level;
  View<Real> values;

  BUMPFIT_INLINE void operator()(std::size_t row) const {
    const int cells = level.columns - 3;
    const auto y = static_cast<int>(row);
    for (int first = 0; first < min_of(cells, 3); ++first) {
      Real sum = 0;
      Real count = 0;
      for (int x = first; x < level.columns; x += cells, ++count) sum += values[level.place(x, y)];
      for (int x = first; x < level.columns; x += cells) values.set(level.place(x, y), sum / count);
    }
  }
};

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
void close_ring(Exec& exec, const DetailLevel& level, View<Real> pyramid) {
  if (level.is_ring) exec.for_each(level.rows, detail_kernels::CloseRing<Real>{level, pyramid});
}

/// Adds each level of a pyramid to the next finer one, so that the finest holds the amplitudes.
template <class Exec, class Real>
void collapse(Exec& exec, const std::vector<DetailLevel>& levels, View<Real> pyramid) {
  close_ring(exec, levels.back(), pyramid);
  for (std::size_t k = levels.size() - 1; k > 0; --k) {
    const detail_kernels::Refine<Real> refine{levels[k], levels[k - 1], pyramid};
    exec.for_each(refine.count(), refine);
    close_ring(exec, levels[k - 1], pyramid);
  }
}

/// Every view is the caller's, and a pyramid's are levels()[0].end() long. Every point must lie in
/// the lattice's box.
template <class Exec, class Real>
class DetailLayer {
 public:
  DetailLayer(Exec& exec, const FieldModel& model)
      : exec_(exec),
        levels_(detail_levels(model.shape.detail)),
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

  [[nodiscard]] const std::vector<DetailLevel>& levels() const { return levels_; }

  /// Sets `displacement` to `base`, which may be the same array, plus the pyramid's finest level.
  void forward(View<const Real> pyramid, View<const Real> base, View<Real> displacement) {
    exec_.for_each(first_.view().size() - 1,
                   detail_kernels::Evaluate<Real>{runs(), pyramid, base, displacement});
  }

  /// Sets the gradient by every level, and leaves their borders as they are, which must be 0.
  void pull_back(View<const Real> displacement_gradient, View<Real> gradient) {
    using namespace detail_kernels;
    exec_.for_each(first_.view().size() - 1,
                   EvaluateAdjoint<Real>{runs(), displacement_gradient, sums_.view()});
    exec_.for_each(static_cast<std::size_t>(across_ + 1) * levels_[0].rows,
                   Collect<Real>{runs(), sums_.view(), gradient});
    close_ring(exec_, levels_[0], gradient);
    for (std::size_t k = 1; k < levels_.size(); ++k) {
      exec_.for_each(levels_[k].count(), RefineAdjoint<Real>{levels_[k], levels_[k - 1], gradient});
      close_ring(exec_, levels_[k], gradient);
    }
  }

 private:
  detail_kernels::Runs<Real> runs() {
    return {levels_[0], across_, first_.view(), samples_.view()};
  }

  Exec& exec_;
  std::vector<DetailLevel> levels_;
  int across_;
  Buffer<Exec, Index> first_;
  Buffer<Exec, detail_kernels::Sample<Real>> samples_;
  Buffer<Exec, detail_kernels::RunLine<Real>> sums_;
};

}  // namespace bumpfit
