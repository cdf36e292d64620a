// Values at scattered points, as a pyramid of grids in which a proxy of any size is a small sum.
#pragma once

#include <span>
#include <vector>

#include "core/base/parallel.hpp"
#include "core/growth/proxy.hpp"
#include "core/growth/proxy_sum.hpp"

namespace bumpfit {

/// The grids hold cubic B-spline moments. Plain bins would not do: the gradient of an image loss is
/// a second difference, which cancels only against something smooth.
class ScaleSpace {
 public:
  template <class T>
  struct GridOf {
    Point origin;
    double cell = 0;
    int columns = 0;
    int rows = 0;
    std::vector<T> values = std::vector<T>(place(0, rows));  ///< See PaddedGrid.

    [[nodiscard]] T at(int x, int y) const { return values[place(x, y)]; }
    [[nodiscard]] std::size_t place(int x, int y) const {
      return static_cast<std::size_t>(y) * (columns + PaddedGrid::kPadding) + x;
    }
    [[nodiscard]] Point point(int x, int y) const {
      return origin + cell * Point{1.0 * x, 1.0 * y};
    }
    /// Calls use(first, end) for runs of rows, on several threads if the grid is large.
    template <class Use>
    void for_rows(const Use& use) const {
      constexpr int kRowsPerTask = 64;
      parallel_runs(rows, kRowsPerTask, [&](std::size_t first, std::size_t end) {
        use(static_cast<int>(first), static_cast<int>(end));
      });
    }
  };
  using Grid = GridOf<float>;

  ScaleSpace(std::span<const Point> points, std::span<const float> values, const Box& extent,
             double cell);

  /// Returns the sum over the points of value * proxy. A proxy narrower than a cell is widened.
  [[nodiscard]] double against(const Proxy& proxy) const;

  /// Returns that sum for a round proxy at every node of the level that suits `level_sigma`.
  [[nodiscard]] Grid against_all(double sigma, double level_sigma) const;

 private:
  [[nodiscard]] const Grid& level_for(double sigma) const;

  std::vector<Grid> levels_;
};

}  // namespace bumpfit
