// The sum of squares of an image at every coarser scale. With the image's own, that weighs a wave
// of k radians a pixel by about 1 + 2.9 weight / k^2, so that a surplus feels a deficit far away.
#pragma once

#include <vector>

#include "core/base/transfer.hpp"

namespace bumpfit {

struct PyramidLevel {
  std::size_t first;  ///< in an array of all levels
  int columns, rows;

  [[nodiscard]] BUMPFIT_INLINE std::size_t size() const { return at(0, rows) - first; }
  [[nodiscard]] BUMPFIT_INLINE std::size_t at(int x, int y) const {
    return first + static_cast<std::size_t>(y) * columns + x;
  }
};

namespace pyramid_kernels {

/// Coarse pixel j gathers the fine pixels 2j - 2 to 2j + 1, by 1, 3, 3 and 1 quarters.
struct Reduce {
  PyramidLevel fine, coarse;
  View<double> values;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const int left = 2 * (static_cast<int>(i) % coarse.columns) - 2;
    const int bottom = 2 * (static_cast<int>(i) / coarse.columns) - 2;
    const auto tap = [](int k) { return k == 0 || k == 3 ? 0.25 : 0.75; };
    double sum = 0;
    for (int y = max_of(bottom, 0); y < min_of(bottom + 4, fine.rows); ++y) {
      for (int x = max_of(left, 0); x < min_of(left + 4, fine.columns); ++x) {
        sum += tap(x - left) * tap(y - bottom) * values[fine.at(x, y)];
      }
    }
    values.set(coarse.first + i, sum);
  }
};

/// Replaces a level's values by the gradient of the weighted squares of it and all above.
struct Adjoint {
  PyramidLevel fine, coarse;  ///< the top has an empty level above it
  double weight;
  View<double> values;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const int x = static_cast<int>(i) % fine.columns;
    const int y = static_cast<int>(i) / fine.columns;
    double sum = 2 * weight * values[fine.first + i];
    for (int k = 0; k < 4 && coarse.rows > 0; ++k) {
      const double across = k % 2 == x % 2 ? 0.75 : 0.25;
      const double up = k / 2 == y % 2 ? 0.75 : 0.25;
      sum += across * up * values[coarse.at(x / 2 + k % 2, y / 2 + k / 2)];
    }
    values.set(fine.first + i, sum);
  }
};

struct Square {
  double weight;
  View<const double> values;

  BUMPFIT_INLINE double operator()(std::size_t i) const { return weight * values[i] * values[i]; }
};

}  // namespace pyramid_kernels

template <class Exec>
class Pyramid {
 public:
  Pyramid(Exec& exec, int columns, int rows) : levels_{{0, columns, rows}} {
    while (levels_.size() == 1 || max_of(columns, rows) > 4) {
      columns = (columns + 1) / 2 + 1;
      rows = (rows + 1) / 2 + 1;
      levels_.push_back({end(), columns, rows});
    }
    values_ = allocate<double>(exec, end());
    levels_.push_back({end(), 0, 0});
  }

  View<double> image() { return values_.view().first(levels_[0].size()); }

  /// Sets energy[0] to `weight` times the squares of the coarser levels, and replaces the image by
  /// the gradient of that and of its own squares. The levels before `first` do not count.
  void weigh(Exec& exec, double weight, std::size_t first, View<double> energy) {
    using namespace pyramid_kernels;
    first = min_of(first, levels_.size() - 2);
    const std::size_t start = levels_[max_of<std::size_t>(first, 1)].first;
    const View<double> values = values_.view();
    for (std::size_t k = 1; k + 1 < levels_.size(); ++k) {
      exec.for_each(levels_[k].size(), pyramid_kernels::Reduce{levels_[k - 1], levels_[k], values});
    }
    const View<double> coarse = values.slice(start, end() - start);
    exec.sum(coarse.size(), Square{weight, coarse}, energy);
    for (std::size_t k = levels_.size() - 1; k-- > 0;) {
      exec.for_each(levels_[k].size(), Adjoint{levels_[k], levels_[k + 1],
                                               k < first ? 0
                                               : k == 0  ? 1
                                                         : weight,
                                               values});
    }
  }

 private:
  [[nodiscard]] std::size_t end() const { return levels_.back().first + levels_.back().size(); }

  std::vector<PyramidLevel> levels_;
  Buffer<Exec, double> values_;
};

}  // namespace bumpfit
