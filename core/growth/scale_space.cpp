#include "core/growth/scale_space.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace bumpfit {
namespace {

using Grid = ScaleSpace::Grid;

constexpr double kReach = 4;  // standard deviations
constexpr double kLeastCellsPerSigma = 1.05;

std::array<double, 4> spline_weights(double t) {
  const double s = 1 - t;
  return {s * s * s / 6, 2.0 / 3 - t * t * (1 - t / 2), 2.0 / 3 - s * s * (1 - s / 2),
          t * t * t / 6};
}

Grid splat(std::span<const Point> points, std::span<const double> values, const Box& extent,
           double cell) {
  Grid grid{extent.low - Point{cell, cell},
            cell,
            static_cast<int>(extent.size().x / cell) + 4,
            static_cast<int>(extent.size().y / cell) + 4,
            {}};
  grid.values.resize(grid.place(0, grid.rows));
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Point from_corner = points[i] - extent.low;
    const Point p{from_corner.x / cell, from_corner.y / cell};
    const auto x = static_cast<int>(p.x);
    const auto y = static_cast<int>(p.y);
    const std::array<double, 4> across = spline_weights(p.x - x);
    const std::array<double, 4> up = spline_weights(p.y - y);
    for (int row = 0; row < 4; ++row) {
      double* nodes = &grid.values[grid.place(x, y + row)];
      for (int k = 0; k < 4; ++k) nodes[k] += values[i] * up[row] * across[k];
    }
  }
  return grid;
}

/// result(y, j) = the sum over k of taps[k] * grid(stride * j + first + k, y); note the
/// transposition.
Grid filter_rows(const Grid& grid, std::span<const double> taps, int first, int stride, int count) {
  Grid result{grid.origin, grid.cell, grid.rows, count, {}};
  result.values.resize(result.place(0, count));
  for (int y = 0; y < grid.rows; ++y) {
    for (int j = 0; j < count; ++j) {
      const int start = stride * j + first;
      const int end = std::min(start + static_cast<int>(taps.size()), grid.columns);
      double sum = 0;
      for (int x = std::max(start, 0); x < end; ++x) sum += taps[x - start] * grid.at(x, y);
      result.values[result.place(y, j)] = sum;
    }
  }
  return result;
}

/// A wide B-spline is exactly this mix of five narrow ones.
Grid coarser(const Grid& grid) {
  constexpr std::array<double, 5> kTaps = {0.125, 0.5, 0.75, 0.5, 0.125};
  Grid result = filter_rows(filter_rows(grid, kTaps, -4, 2, (grid.columns + 5) / 2), kTaps, -4, 2,
                            (grid.rows + 5) / 2);
  result.cell = 2 * grid.cell;
  result.origin = grid.origin - Point{result.cell, result.cell};
  return result;
}

/// In cells: the width that the splines' own blur brings up to `sigma`.
double sharpened(double sigma, double cell) {
  return std::sqrt(std::max(sigma * sigma / (cell * cell) - 1.0 / 3, 0.36));
}

}  // namespace

ScaleSpace::ScaleSpace(std::span<const Point> points, std::span<const double> values,
                       const Box& extent, double cell) {
  levels_.push_back(splat(points, values, extent, cell));
  while (levels_.back().cell < extent.longer_side() / 2) levels_.push_back(coarser(levels_.back()));
}

const Grid& ScaleSpace::level_for(double sigma) const {
  const int level = std::ilogb(sigma / (kLeastCellsPerSigma * levels_[0].cell));
  return levels_[std::clamp(level, 0, static_cast<int>(levels_.size()) - 1)];
}

double ScaleSpace::against(const Blob& blob) const {
  const Grid& grid = level_for(std::min(blob.sigma_u, blob.sigma_v));
  const double sigma_u = sharpened(blob.sigma_u, grid.cell);
  const double sigma_v = sharpened(blob.sigma_v, grid.cell);
  const Point u = 1 / sigma_u * blob.along;
  const Point v = 1 / sigma_v * Point{-blob.along.y, blob.along.x};
  const Point center = 1 / grid.cell * (blob.center - grid.origin);
  // q = xx (x - ridge)^2 + (y / height)^2, where the ridge leans with y.
  const double xx = u.x * u.x + v.x * v.x;
  const double lean = (u.x * u.y + v.x * v.y) / xx;
  const double height = sigma_u * sigma_v * std::sqrt(xx);
  const double decay = std::exp(-xx);
  const auto first_node = [](double at, int nodes) {
    return static_cast<int>(std::clamp(std::ceil(at), 0.0, 1.0 * nodes));
  };
  double sum = 0;
  const int top = first_node(center.y + kReach * height, grid.rows);
  for (int y = first_node(center.y - kReach * height, grid.rows); y < top; ++y) {
    const double dy = y - center.y;
    const double up = dy * dy / (height * height);
    const double ridge = center.x - lean * dy;
    const double half = std::sqrt(std::max(kReach * kReach - up, 0.0) / xx);
    const int first = first_node(ridge - half, grid.columns);
    const int end = first_node(ridge + half, grid.columns);
    if (first >= end) continue;
    const double dx = first - ridge;
    double value = std::exp(-0.5 * (xx * dx * dx + up));
    double ratio = std::exp(-xx * (dx + 0.5));
    for (int x = first; x < end; ++x, value *= ratio, ratio *= decay) sum += value * grid.at(x, y);
  }
  return sum * blob.sigma_u * blob.sigma_v / (sigma_u * sigma_v * grid.cell * grid.cell);
}

Grid ScaleSpace::against_all(double sigma, double level_sigma) const {
  const Grid& grid = level_for(level_sigma);
  const double width = sharpened(sigma, grid.cell);
  const auto half =
      static_cast<int>(std::min<double>(std::ceil(kReach * width), grid.columns + grid.rows));
  std::vector<double> taps;
  for (int k = -half; k <= half; ++k) {
    taps.push_back(sigma / (width * grid.cell) * std::exp(-0.5 * k * k / (width * width)));
  }
  return filter_rows(filter_rows(grid, taps, -half, 1, grid.columns), taps, -half, 1, grid.rows);
}

}  // namespace bumpfit
