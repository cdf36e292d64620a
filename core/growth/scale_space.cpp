#include "core/growth/scale_space.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.hpp"
#include "core/base/transfer.hpp"
#include "core/field/detail.hpp"

namespace bumpfit {
namespace {

using Grid = ScaleSpace::Grid;
/// The levels are built in double, since a second difference cancels on the way up.
using ExactGrid = ScaleSpace::GridOf<double>;

/// A proxy is summed on the coarsest level that still resolves it with this many cells.
constexpr double kLeastCellsPerSigma = 1.05;

/// Adds a run of points with the same y, which share their weights along y. It changes only the
/// rows from `band.first` up to `band.second`.
void splat_run(std::span<const Point> points, std::span<const float> values, Point low,
               std::pair<int, int> band, std::vector<double>& line, ExactGrid& grid) {
  const double per_cell = 1 / grid.cell;
  const double up = per_cell * (points[0].y - low.y);
  const auto y = static_cast<int>(up);
  const Four<double> shares = spline_weights(up - y);
  int first = grid.columns;
  int end = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double across = per_cell * (points[i].x - low.x);
    const auto x = static_cast<int>(across);
    // These are spline_weights(), which in doubles stall on the stack for most of the time.
    const double t = across - x;
    const double s = 1 - t;
    const double sixth = values[i] * (1.0 / 6);
    line[x] += sixth * s * s * s;
    line[x + 1] += sixth * (4 + t * t * (3 * t - 6));
    line[x + 2] += sixth * (4 + s * s * (3 * s - 6));
    line[x + 3] += sixth * t * t * t;
    first = std::min(first, x);
    end = std::max(end, x + 4);
  }
  for (int row = std::max(y, band.first); row < std::min(y + 4, band.second); ++row) {
    double* nodes = &grid.values[grid.place(0, row)];
    for (int x = first; x < end; ++x) nodes[x] += shares[row - y] * line[x];
  }
  std::fill(line.begin() + first, line.begin() + end, 0);
}

ExactGrid splat(std::span<const Point> points, std::span<const float> values, const Box& extent,
                double cell) {
  // Every band looks at all runs, so more bands than this would gain little.
  constexpr int kBands = 8;
  const Point cells = 1 / cell * extent.size();
  ExactGrid grid{extent.low - Point{cell, cell}, cell, static_cast<int>(cells.x) + 4,
                 static_cast<int>(cells.y) + 4};
  std::vector<std::size_t> starts = {0};
  std::vector<int> first_rows;  // A band skips runs by these, as their points lie far apart.
  for (std::size_t i = 1; i <= points.size(); ++i) {
    if (i < points.size() && points[i].y == points[i - 1].y) continue;
    starts.push_back(i);
    first_rows.push_back(static_cast<int>(1 / cell * (points[i - 1].y - extent.low.y)));
  }
  // A node is summed by one task in the order of the points, whatever the number of threads.
  parallel_for(kBands, [&](int k) {
    const std::pair band{grid.rows * k / kBands, grid.rows * (k + 1) / kBands};
    std::vector<double> line(grid.columns);
    for (std::size_t run = 0; run + 1 < starts.size(); ++run) {
      if (first_rows[run] + 4 <= band.first || first_rows[run] >= band.second) continue;
      const std::size_t count = starts[run + 1] - starts[run];
      splat_run(points.subspan(starts[run], count), values.subspan(starts[run], count), extent.low,
                band, line, grid);
    }
  });
  return grid;
}

/// Node (x, y) of `to` gathers taps[i] taps[j] from(kStride x + first + i, kStride y + first + j).
template <int kStride, class T>
void filter(const ScaleSpace::GridOf<T>& from, const std::vector<T>& taps, int first,
            ScaleSpace::GridOf<T>& to) {
  const auto count = static_cast<int>(taps.size());
  const int columns = to.columns;
  to.for_rows([&](int first_row, int end_row) {
    std::vector<T> line(std::max(kStride * columns + count, from.columns - first));
    for (int y = first_row; y < end_row; ++y) {
      std::ranges::fill(line, T{0});
      const int bottom = kStride * y + first;
      for (int j = std::max(-bottom, 0); j < std::min(count, from.rows - bottom); ++j) {
        const T* row = &from.values[from.place(0, bottom + j)];
        const T tap = taps[j];
        for (int x = 0, end = from.columns; x < end; ++x) line[x - first] += tap * row[x];
      }
      T* row = &to.values[to.place(0, y)];
      for (int i = 0; i < count; ++i) {
        const T tap = taps[i];
        for (int x = 0; x < columns; ++x) row[x] += tap * line[kStride * x + i];
      }
    }
  });
}

/// A wide B-spline is exactly this mix of five narrow ones.
ExactGrid coarser(const ExactGrid& grid) {
  const double cell = 2 * grid.cell;
  ExactGrid result{grid.origin - Point{cell, cell}, cell, (grid.columns + 5) / 2,
                   (grid.rows + 5) / 2};
  filter<2>(grid, {0.125, 0.5, 0.75, 0.5, 0.125}, -4, result);
  return result;
}

/// Returns the width, in cells, that the splines' own variance of 1/3 brings up to `sigma`.
double sharpened(double sigma, double cell) {
  constexpr double kLeastVariance = 0.36;  // A narrower Gaussian would fall between the nodes.
  return std::sqrt(std::max(sigma * sigma / (cell * cell) - 1.0 / 3, kLeastVariance));
}

}  // namespace

ScaleSpace::ScaleSpace(std::span<const Point> points, std::span<const float> values,
                       const Box& extent, double cell) {
  for (ExactGrid grid = splat(points, values, extent, cell);; grid = coarser(grid)) {
    levels_.push_back(
        {grid.origin, grid.cell, grid.columns, grid.rows, converted<float>(grid.values)});
    if (!(grid.cell < extent.longer_side() / 2)) break;
  }
}

const Grid& ScaleSpace::level_for(double sigma) const {
  const int level = std::ilogb(sigma / (kLeastCellsPerSigma * levels_[0].cell));
  return levels_[std::clamp(level, 0, static_cast<int>(levels_.size()) - 1)];
}

double ScaleSpace::against(const Proxy& proxy) const {
  const Grid& grid = level_for(std::min(proxy.sigma_u, proxy.sigma_v));
  const double sigma_u = sharpened(proxy.sigma_u, grid.cell);
  const double sigma_v = sharpened(proxy.sigma_v, grid.cell);
  const Point u = 1 / sigma_u * proxy.along;
  const Point v = 1 / sigma_v * Point{-proxy.along.y, proxy.along.x};
  const Point center = 1 / grid.cell * (proxy.center - grid.origin);
  const double sum = sum_under_proxy({grid.values.data(), grid.columns, grid.rows}, center, u, v);
  return sum * proxy.sigma_u * proxy.sigma_v / (sigma_u * sigma_v * grid.cell * grid.cell);
}

Grid ScaleSpace::against_all(double sigma, double level_sigma) const {
  const Grid& grid = level_for(level_sigma);
  const double width = sharpened(sigma, grid.cell);
  const auto half =
      static_cast<int>(std::min<double>(std::ceil(kProxyReach * width), grid.columns + grid.rows));
  std::vector<float> taps;
  for (int k = -half; k <= half; ++k) {
    taps.push_back(
        static_cast<float>(sigma / (width * grid.cell) * std::exp(-0.5 * k * k / (width * width))));
  }
  Grid result{grid.origin, grid.cell, grid.columns, grid.rows};
  filter<1>(grid, taps, -half, result);
  return result;
}

}  // namespace bumpfit
