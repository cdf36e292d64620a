// The sum of squares of an image at every coarser scale. With the image's own, that weighs a wave
// of k radians a pixel by about 1 + 2.9 weight / k^2, so that a surplus feels a deficit far away.
#pragma once

#include "core/losses/caustic/picture/kernels.hpp"

namespace bumpfit {

/// The halving reads up to this many rows beyond an image.
inline constexpr int kPyramidBorder = 3;

template <class Exec, class Real>
class Pyramid {
 public:
  /// The image has the first `columns` of its shape.
  Pyramid(Exec& exec, GridShape shape, int columns) : exec_(exec) {
    for (int small = 0; small < 2; small += max_of(columns, shape.rows) <= 4 ? 1 : 0) {
      add_level(shape);
      columns = (columns + 1) / 2 + 1;
      shape = GridShape::covering(columns, (shape.rows + 1) / 2 + 1, kPyramidBorder);
    }
    add_level(shape);
  }

  [[nodiscard]] std::size_t coarser_levels() const { return levels_.size() - 2; }
  GridView<Real> image(std::size_t k = 0) { return {levels_[k].image.view(), levels_[k].shape}; }
  GridView<Real> gradient(std::size_t k = 0) {
    return {levels_[k].gradient.view(), levels_[k].shape};
  }

  /// Sets a cost for each coarser level k, which is weight_of(k) times its squares. The gradient
  /// becomes that of those costs and of weight_of(0) times the image's own squares.
  template <class WeightOf>
  void weigh(const WeightOf& weight_of, View<double> costs) {
    for (std::size_t k = 1; k <= coarser_levels(); ++k) {
      sum_on_grid<Real>(exec_, levels_[k].shape,
                        HalveKernel<Real>{image(k - 1), image(k), weight_of(k)},
                        costs.slice(k - 1, 1));
    }
    for (std::size_t k = coarser_levels() + 1; k-- > 0;) {
      run_on_grid<Real>(
          exec_, {levels_[k].shape.columns / 2, levels_[k].shape.rows},
          HalveAdjointKernel<Real>{image(k), gradient(k + 1), gradient(k), weight_of(k)});
    }
  }

 private:
  struct Level {
    GridShape shape;
    Buffer<Exec, Real> image, gradient;
  };

  void add_level(const GridShape& shape) {
    levels_.push_back(
        {shape, grid_of_zeros<Real>(exec_, shape), grid_of_zeros<Real>(exec_, shape)});
  }

  Exec& exec_;
  std::vector<Level> levels_;  ///< The last one stays 0, so that the one before has a parent.
};

}  // namespace bumpfit
