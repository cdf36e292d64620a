// The kernels that compare a caustic's light with its picture, and take the gradient back to the
// light. They know nothing of rays.
#pragma once

#include <variant>

#include "core/losses/caustic/form.hpp"
#include "core/optics/lattice_rays.hpp"

namespace bumpfit {

/// The picture as a level of the renderer sees it.
struct FilmGrids {
  GridView<const float> target;  ///< It is filtered as the light is, and its mean is 1.
  GridView<const float> weight;  ///< It is 1, but 0 near the edges, where stray light piles up.
  GridView<const float> is_bright;
  GridView<const float> trust;  ///< This is the square root of a mask's weight.
  View<const FilterTap> filter;
  View<const double> total;  ///< This is the rays' light.
  double pixels;             ///< The picture has this many.
  double scale;              ///< This is 1 over the norm of the target.

  /// Filters a grid or, with a sign of 1, takes a gradient back through the filter.
  template <class At, class Real, class T = typename At::Number>
  [[nodiscard]] BUMPFIT_INLINE T filtered(const At& at, const GridView<Real>& grid,
                                          int sign) const {
    const auto add = [&](std::size_t k, T sum) {
      const FilterTap tap = at.read(filter, k);
      return mul_add(T(tap.share), at.get(grid, sign * tap.shift, 0), sum);
    };
    // Separate sums do not wait for each other.
    std::array<T, 4> sums{T(0), T(0), T(0), T(0)};
    std::size_t k = 0;
    for (; k + 4 <= filter.size(); k += 4)
      sums = {add(k, sums[0]), add(k + 1, sums[1]), add(k + 2, sums[2]), add(k + 3, sums[3])};
    for (; k < filter.size(); ++k) sums[0] = add(k, sums[0]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  /// Returns the factor that gives the light the target's sum.
  template <class At>
  [[nodiscard]] BUMPFIT_INLINE double exposure(const At& at) const {
    return pixels / max_of(at.read(total, 0), 1e-9);
  }
};

/// Sets the residual, and returns the pixel's own cost.
template <class Real>
struct CompareKernel {
  FilmGrids film;
  GridView<Real> light, residual;

  template <class At, class T = typename At::Number>
  BUMPFIT_INLINE T operator()(const At& at) const {
    const T shown = T(film.exposure(at)) * film.filtered(at, light, -1);
    const T weight = at.get(film.weight);
    const T error = T(film.scale) * at.get(film.trust) * (shown - at.get(film.target));
    at.set(residual, error);
    return mul_add(weight * error, error,
                   T(kWasteCost / film.pixels) * shown * (T(1) - at.get(film.is_bright)));
  }
};

/// Coarse pixel j gathers the fine pixels 2j - 2 to 2j + 1, by 1, 3, 3 and 1 quarters. Returns its
/// weighted square.
template <class Real>
struct HalveKernel {
  GridView<Real> fine, coarse;
  double weight;

  template <class At, class T = typename At::Number>
  BUMPFIT_INLINE T operator()(const At& at) const {
    T sum(0);
    for (int k = 0; k < 4; ++k) {
      const std::array<T, 2> left = at.get_pair(fine, -2, 2 * at.row - 2 + k);
      const std::array<T, 2> right = at.get_pair(fine, 0, 2 * at.row - 2 + k);
      const T line = mul_add(T(0.25), left[0] + right[1], T(0.75) * (left[1] + right[0]));
      sum = mul_add(T(k == 0 || k == 3 ? 0.25 : 0.75), line, sum);
    }
    at.set(coarse, sum);
    return T(weight) * sum * sum;
  }
};

/// Sets `gradient` to that of weight * fine^2 and of all coarser levels. It runs on pairs of
/// pixels.
template <class Real>
struct HalveAdjointKernel {
  GridView<Real> fine, coarse_gradient, gradient;
  double weight;

  template <class At, class T = typename At::Number>
  BUMPFIT_INLINE T operator()(const At& at) const {
    const int dy = at.row / 2 - at.row;
    const T lower(at.row % 2 == 0 ? 0.75 : 0.25);
    const T upper = T(1) - lower;
    const T left =
        mul_add(lower, at.get(coarse_gradient, 0, dy), upper * at.get(coarse_gradient, 0, dy + 1));
    const T right =
        mul_add(lower, at.get(coarse_gradient, 1, dy), upper * at.get(coarse_gradient, 1, dy + 1));
    const std::array<T, 2> own = at.get_pair(fine, 0, at.row);
    at.set_pair(gradient, mul_add(T(2 * weight), own[0], mul_add(T(0.75), left, T(0.25) * right)),
                mul_add(T(2 * weight), own[1], mul_add(T(0.25), left, T(0.75) * right)));
    return T(0);
  }
};

/// Turns the pyramid's gradient by the residual into the whole gradient by the filtered light.
template <class Real>
struct CompareAdjointKernel {
  FilmGrids film;
  GridView<Real> residual, gradient;

  template <class At, class T = typename At::Number>
  BUMPFIT_INLINE T operator()(const At& at) const {
    const T weight = at.get(film.weight);
    const T by_error = mul_add(T(2) * weight, at.get(residual), at.get(gradient));
    at.set(gradient, mul_add(T(kWasteCost / film.pixels), T(1) - at.get(film.is_bright),
                             T(film.scale) * at.get(film.trust) * by_error));
    return T(0);
  }
};

/// Sets the gradient by the light. The sum of what it returns, over the total, is what a unit of
/// light changes by diluting all the rest.
template <class Real>
struct FilterAdjointKernel {
  FilmGrids film;
  GridView<Real> light, by_filtered, by_light;

  template <class At, class T = typename At::Number>
  BUMPFIT_INLINE T operator()(const At& at) const {
    const T gradient = T(film.exposure(at)) * film.filtered(at, by_filtered, 1);
    at.set(by_light, gradient);
    return gradient * at.get(light);
  }
};

using PictureKernel =
    std::variant<CompareKernel<float>, HalveKernel<float>, HalveAdjointKernel<float>,
                 CompareAdjointKernel<float>, FilterAdjointKernel<float>>;
double run_in_lanes(const GridShape& shape, const PictureKernel& kernel);

}  // namespace bumpfit
