// Two-dimensional arrays, and kernels on them that are written once for scalars and SIMD lanes.
//
// A grid kernel is called with a cursor, `at`, which stands on one element or on a run of lanes. It
// returns that place's part of a sum. Grids have a border of zeros, so no kernel tests for an edge.
#pragma once

#include <array>
#include <cstdint>

#include "core/base/atomics.hpp"
#include "core/base/host_executor.hpp"
#include "core/base/transfer.hpp"

namespace bumpfit {

struct GridShape {
  /// A row is a whole number of pairs of the widest vectors.
  static constexpr int kColumnStep = 32;
  /// A row of half the size reads up to this far beyond the end of a row.
  static constexpr int kLeastGap = 2 * kColumnStep + 8;

  int columns = 0;
  int rows = 0;
  int border = 0;

  static GridShape covering(int columns, int rows, int border) {
    return {static_cast<int>(divide_up(columns, kColumnStep)) * kColumnStep, rows, border};
  }
  [[nodiscard]] BUMPFIT_INLINE std::size_t count() const {
    return static_cast<std::size_t>(columns) * rows;
  }
  [[nodiscard]] BUMPFIT_INLINE int stride() const { return columns + max_of(border, kLeastGap); }
  [[nodiscard]] BUMPFIT_INLINE int place(int x, int y) const {
    return (y + border + 1) * stride() + x;
  }
  [[nodiscard]] std::size_t size() const { return place(0, rows + border + 1); }
};

/// A stride of 0 gives every row the same values.
template <class T>
struct GridView {
  View<T> values;
  int origin = 0;
  int stride = 0;

  GridView() = default;
  GridView(View<T> all, const GridShape& shape)
      : values(all), origin(shape.place(0, 0)), stride(shape.stride()) {
    if (all.size() == static_cast<std::size_t>(shape.columns)) origin = stride = 0;
  }
  [[nodiscard]] BUMPFIT_INLINE int place(int x, int y) const { return origin + y * stride + x; }
};

template <class T>
using Nine = std::array<T, 9>;

/// The cursor of every device but the host's SIMD lanes.
template <class Real>
struct ScalarCursor {
  using Number = Real;

  int column, row;

  [[nodiscard]] BUMPFIT_INLINE Real x() const { return static_cast<Real>(column); }
  template <class T>
  static BUMPFIT_INLINE T read(View<const T> values, std::size_t i) {
    return values[i];
  }
  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Real get(const GridView<T>& grid, int dx = 0, int dy = 0) const {
    return grid.values[grid.place(column + dx, row + dy)];
  }
  BUMPFIT_INLINE void set(const GridView<Real>& grid, Real value) const {
    grid.values.set(grid.place(column, row), value);
  }
  /// A pair is the elements at 2 column + dx and after it, in a grid twice as wide.
  [[nodiscard]] BUMPFIT_INLINE std::array<Real, 2> get_pair(const GridView<Real>& grid, int dx,
                                                            int y) const {
    const int first = grid.place(2 * column + dx, y);
    return {grid.values[first], grid.values[first + 1]};
  }
  BUMPFIT_INLINE void set_pair(const GridView<Real>& grid, Real first, Real second) const {
    grid.values.set(grid.place(2 * column, row), first);
    grid.values.set(grid.place(2 * column + 1, row), second);
  }

  /// These two act on the 3 x 3 elements from (x, y) on, in the lanes whose weight is not 0.
  BUMPFIT_INLINE void add_nine(const GridView<std::int64_t>& grid, Real x, Real y, Real weight,
                               const Nine<Real>& amounts) const {
    const int first = grid.place(static_cast<int>(x), static_cast<int>(y));
    for (int k = 0; k < 9 && weight != 0; ++k) {
      add_atomically(grid.values.atomic(first + k / 3 * grid.stride + k % 3),
                     static_cast<std::int64_t>(amounts[k]));
    }
  }
  [[nodiscard]] BUMPFIT_INLINE Nine<Real> get_nine(const GridView<Real>& grid, Real x, Real y,
                                                   Real) const {
    const int first = grid.place(static_cast<int>(x), static_cast<int>(y));
    Nine<Real> values{};
    for (int k = 0; k < 9; ++k) values[k] = grid.values[first + k / 3 * grid.stride + k % 3];
    return values;
  }
  static BUMPFIT_INLINE Real largest(Real value) { return value; }
};

/// Makes a kernel for an executor out of a grid kernel.
template <class Real, class Kernel>
struct OnGrid {
  Kernel kernel;
  int columns;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const auto item = static_cast<int>(i);
    return kernel(ScalarCursor<Real>{item % columns, item / columns});
  }
};

/// The host runs floats in SIMD lanes, through a run_in_lanes(shape, kernel) that whoever declares
/// the kernel provides. See grid_lanes-inl.hpp.
template <class Exec, class Real>
inline constexpr bool kRunsInLanes =
    std::is_same_v<Exec, HostExecutor>&& std::is_same_v<Real, float>;

/// A task of this many elements outweighs the cost of handing it to a thread.
inline constexpr std::size_t kElementsPerTask = 8192;

template <class Real, class Exec, class Kernel>
void run_on_grid(Exec& exec, const GridShape& shape, const Kernel& kernel) {
  if constexpr (kRunsInLanes<Exec, Real>) {
    run_in_lanes(shape, kernel);
  } else {
    exec.for_each(shape.count(), OnGrid<Real, Kernel>{kernel, shape.columns});
  }
}

template <class Real, class Exec, class Kernel>
void sum_on_grid(Exec& exec, const GridShape& shape, const Kernel& kernel, View<double> total) {
  if constexpr (kRunsInLanes<Exec, Real>) {
    total.set(0, run_in_lanes(shape, kernel));
  } else {
    exec.sum(shape.count(), OnGrid<Real, Kernel>{kernel, shape.columns}, total);
  }
}

template <class Real, class Exec>
Buffer<Exec, Real> grid_of_zeros(Exec& exec, const GridShape& shape) {
  auto buffer = allocate<Real>(exec, shape.size());
  exec.fill(buffer.view(), Real{0});
  return buffer;
}

}  // namespace bumpfit
