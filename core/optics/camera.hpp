// The camera that took a photograph of a caustic, fitted anew to the light of each evaluation.
//
// A pixel's model is the light under a Gaussian blur, times a gain, plus the ambient light. Since
// those three unknowns are at their best, the gradient by the light needs no term for them.
//
// Facets that straddle a crease scatter light that the real part does not, and it would pass for
// ambient light. Facets twice as wide scatter twice as much, so the light is extrapolated from
// theirs through the facets' own, towards that of the real part.
#pragma once

#include "core/optics/facet_kernels.hpp"

namespace bumpfit {

/// A pixel of the photograph, whose weighted mean is 1. Its rows run upwards, as the film's do.
struct PhotoPixel {
  double value;
  double weight;  ///< The weights are scaled so that an even light has a loss of 1.
  double is_clipped;

  [[nodiscard]] BUMPFIT_INLINE double error(double model) const {
    return is_clipped != 0 ? min_of(model - value, 0.0) : model - value;
  }
};

/// A value, with its first and second derivative by the logarithm of the blur.
using BlurJet = std::array<double, 3>;

/// This holds something for the facets and for the wide facets.
template <class T>
using Both = std::array<T, 2>;

struct Camera {
  /// A narrower Gaussian leaves the pixels as they are, and a wider one asks for fewer of them.
  static constexpr double kLeastBlur = 0.25;
  static constexpr double kMostBlur = 4;
  /// The taps reach this many deviations, where they are too small to make the loss jump.
  static constexpr int kReachPerBlur = 5;
  static constexpr std::size_t kTaps = 21;

  enum Unknown { kGain, kAmbient, kLogBlur, kUnknowns };
  using Unknowns = std::array<double, kUnknowns>;

  Unknowns at{};
  int reach = 0;
  bool is_fitted = false;  ///< The remaining rounds of the fit then do nothing.
};

/// What is assumed of the camera until the light says better, as it cannot on a level plate.
struct CameraPrior {
  Camera::Unknowns usual;
  double most_ambient;  ///< No pixel of the photograph is much darker than the ambient light.
  double weight;

  [[nodiscard]] BUMPFIT_INLINE double weight_of(int unknown) const {
    // The gain needs only to stay finite if no light arrives.
    constexpr double kGainWeight = 1e-12;
    return unknown == Camera::kGain ? kGainWeight : weight;
  }
  [[nodiscard]] BUMPFIT_INLINE double cost(const Camera& c) const {
    double sum = 0;
    for (int k = 0; k < Camera::kUnknowns; ++k)
      sum += weight_of(k) * (c.at[k] - usual[k]) * (c.at[k] - usual[k]);
    return sum;
  }
};

/// Half the gradient and half the Hessian of the loss by the camera's unknowns.
struct CameraSums {
  Camera::Unknowns gradient{};
  std::array<double, 6> products{};  ///< This is the lower triangle of Gauss and Newton's part.
  std::array<double, 2> bends{};     ///< The rest couples the blur to the gain and to itself.

  BUMPFIT_INLINE CameraSums& operator+=(const CameraSums& other) {
    for (std::size_t k = 0; k < gradient.size(); ++k) gradient[k] += other.gradient[k];
    for (std::size_t k = 0; k < products.size(); ++k) products[k] += other.products[k];
    for (std::size_t k = 0; k < bends.size(); ++k) bends[k] += other.bends[k];
    return *this;
  }
};

struct CameraViews {
  int columns, rows;  ///< These are the photograph's.
  View<const PhotoPixel> pixels;
  View<Camera> camera;
  View<BlurJet> taps;

  /// Calls add(tap, one pixel, the opposite one) along the row or the column of pixel i, which is
  /// mirrored at its ends.
  template <class Add>
  BUMPFIT_INLINE void along(bool is_row, std::size_t i, int reach, const Add& add) const {
    const int count = is_row ? columns : rows;
    const int stride = is_row ? 1 : columns;
    const int own = is_row ? static_cast<int>(i) % columns : static_cast<int>(i) / columns;
    const int first = static_cast<int>(i) - own * stride;
    const auto mirrored = [&](int k) {
      while (k < 0 || k >= count) k = k < 0 ? -1 - k : 2 * count - 1 - k;
      return first + k * stride;
    };
    for (int k = 0; k <= reach; ++k) add(taps[k], mirrored(own - k), mirrored(own + k));
  }

  /// Stores the camera with its taps. The middle tap is halved, since along() meets it twice.
  BUMPFIT_INLINE void store(Camera c) const {
    const double blur = std::exp(c.at[Camera::kLogBlur]);
    c.reach = min_of(static_cast<int>(Camera::kReachPerBlur * blur) + 1,
                     static_cast<int>(Camera::kTaps) - 1);
    const auto square = [&](int k) { return k * k / (blur * blur); };
    const auto height = [&](int k) { return k == 0 ? 0.5 : bell(square(k)); };
    double sum = 0;
    double mean = 0;
    double second = 0;
    for (int k = 0; k <= c.reach; ++k) {
      sum += height(k);
      mean += height(k) * square(k);
      second += height(k) * square(k) * square(k);
    }
    mean /= sum;
    const double variance = second / sum - mean * mean;
    for (int k = 0; k <= c.reach; ++k) {
      const double tap = height(k) / (2 * sum);
      const double excess = square(k) - mean;
      taps.set(k, {tap, tap * excess, tap * (excess * (excess - 2) - variance)});
    }
    camera.set(0, c);
  }
};

/// The photograph's pixels within a film, whose margin takes the light that strays.
struct PhotoFilm {
  FilmViews film;
  int columns, rows;
  double exposure;  ///< It brings a level plate's light on the film to about 1.

  [[nodiscard]] BUMPFIT_INLINE int margin() const { return (film.columns - columns) / 2; }
  [[nodiscard]] BUMPFIT_INLINE double light(std::size_t i) const {
    const std::size_t place = (i / columns + margin()) * film.columns + i % columns + margin();
    return exposure * film.gather(place, -1, TotalLightKernel{film.light});
  }
};

/// Takes the light from the films. The first item also starts the fit.
struct ExposeKernel {
  CameraViews v;
  Both<PhotoFilm> from;
  double extrapolation;
  CameraPrior prior;
  View<double> image;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const double light = from[0].light(i);
    image.set(i, extrapolation > 0 ? light + extrapolation * (light - from[1].light(i)) : light);
    if (i == 0) v.store({prior.usual});
  }
};

struct BlurRowsKernel {
  CameraViews v;
  View<const double> image;
  View<BlurJet> blurred;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const Camera c = v.camera[0];
    if (c.is_fitted) return;
    BlurJet sum{};
    v.along(true, i, c.reach, [&](const BlurJet& tap, int left, int right) {
      const double pair = image[left] + image[right];
      for (std::size_t k = 0; k < tap.size(); ++k) sum[k] += tap[k] * pair;
    });
    blurred.set(i, sum);
  }
};

/// Ends the blur, and returns the pixel's part of the sums.
struct CameraSumsKernel {
  CameraViews v;
  View<const BlurJet> rows;
  View<double> errors;

  BUMPFIT_INLINE CameraSums operator()(std::size_t i) const {
    const Camera c = v.camera[0];
    if (c.is_fitted) return {};
    BlurJet b{};
    v.along(false, i, c.reach, [&](const BlurJet& tap, int below, int above) {
      const BlurJet low = rows[below];
      const BlurJet high = rows[above];
      const BlurJet pair{low[0] + high[0], low[1] + high[1], low[2] + high[2]};
      b[0] += tap[0] * pair[0];
      b[1] += tap[0] * pair[1] + tap[1] * pair[0];
      b[2] += tap[0] * pair[2] + 2 * tap[1] * pair[1] + tap[2] * pair[0];
    });
    const double gain = c.at[Camera::kGain];
    const PhotoPixel pixel = v.pixels[i];
    const double error = pixel.error(gain * b[0] + c.at[Camera::kAmbient]);
    errors.set(i, error);
    const double weight = pixel.is_clipped != 0 && error == 0 ? 0 : pixel.weight;
    const Camera::Unknowns slopes{b[0], 1, gain * b[1]};
    const double pull = weight * error;
    CameraSums sums{{}, {}, {pull * b[1], pull * gain * b[2]}};
    for (int row = 0, k = 0; row < Camera::kUnknowns; ++row) {
      sums.gradient[row] = pull * slopes[row];
      for (int column = 0; column <= row; ++column)
        sums.products[k++] = weight * slopes[row] * slopes[column];
    }
    return sums;
  }
};

/// The loss as a quadratic in the unknowns, with the unbounded gain eliminated from the others.
struct CameraQuadratic {
  static constexpr int kSize = Camera::kUnknowns;
  static constexpr int kG = Camera::kGain;
  static constexpr int kA = Camera::kAmbient;
  static constexpr int kB = Camera::kLogBlur;

  std::array<Camera::Unknowns, kSize> h{};  ///< Only the lower triangle counts.
  Camera::Unknowns g{};

  BUMPFIT_INLINE CameraQuadratic(const CameraSums& sums, const CameraPrior& prior, const Camera& c,
                                 double bending) {
    for (int row = 0, k = 0; row < kSize; ++row) {
      for (int column = 0; column <= row; ++column) h[row][column] = sums.products[k++];
      h[row][row] += prior.weight_of(row);
      g[row] = sums.gradient[row] + prior.weight_of(row) * (c.at[row] - prior.usual[row]);
    }
    h[kB][kG] += bending * sums.bends[0];
    h[kB][kB] += bending * sums.bends[1];
    for (int row = kA; row < kSize; ++row) {
      const double factor = h[row][kG] / h[kG][kG];
      g[row] -= factor * g[kG];
      for (int column = kA; column <= row; ++column) h[row][column] -= factor * h[column][kG];
    }
  }

  [[nodiscard]] BUMPFIT_INLINE double blur_curvature() const {
    return h[kB][kB] - h[kB][kA] * h[kB][kA] / h[kA][kA];
  }

  /// Returns the step to the least value. In a box of two dimensions three clamps find it.
  [[nodiscard]] BUMPFIT_INLINE Camera::Unknowns step(Range ambient, Range blur) const {
    Camera::Unknowns x{};
    x[kB] = blur.clamp((h[kB][kA] * g[kA] / h[kA][kA] - g[kB]) / blur_curvature());
    x[kA] = ambient.clamp(-(g[kA] + h[kB][kA] * x[kB]) / h[kA][kA]);
    x[kB] = blur.clamp(-(g[kB] + h[kB][kA] * x[kA]) / h[kB][kB]);
    x[kG] = -(g[kG] + h[kA][kG] * x[kA] + h[kB][kG] * x[kB]) / h[kG][kG];
    return x;
  }
};

/// Takes a step of Newton's method within the bounds. It runs as one item.
struct CameraStepKernel {
  CameraViews v;
  CameraPrior prior;
  View<const CameraSums> sums;
  bool is_last;

  BUMPFIT_INLINE void operator()(std::size_t) const {
    // A step this short leaves the gradient right to about as many digits.
    constexpr double kTolerance = 1e-6;
    // The quadratic does not hold over more than this change of the blur's logarithm.
    constexpr double kLongestStep = 0.6;
    // Where the loss curves less than this share of Gauss and Newton's estimate, that is used.
    constexpr double kLeastCurvature = 0.2;
    Camera c = v.camera[0];
    if (c.is_fitted) return;
    const double ambient = c.at[Camera::kAmbient];
    const double log_blur = c.at[Camera::kLogBlur];
    const double least = kLeastCurvature * CameraQuadratic(sums[0], prior, c, 0).blur_curvature();
    const bool is_convex = CameraQuadratic(sums[0], prior, c, 1).blur_curvature() > least;
    const Camera::Unknowns step =
        CameraQuadratic(sums[0], prior, c, is_convex ? 1 : 0)
            .step({-ambient, prior.most_ambient - ambient},
                  {max_of(std::log(Camera::kLeastBlur) - log_blur, -kLongestStep),
                   min_of(std::log(Camera::kMostBlur) - log_blur, kLongestStep)});
    double size = 0;
    for (const double change : step) size += absolute(change);
    c.is_fitted = is_last || !(size > kTolerance);
    if (c.is_fitted) return v.camera.set(0, c);
    for (int k = 0; k < Camera::kUnknowns; ++k) c.at[k] += step[k];
    v.store(c);
  }
};

/// Returns the pixel's cost, and replaces its error by the gradient of that.
struct PhotoErrorKernel {
  CameraViews v;
  CameraPrior prior;
  View<double> errors;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const double weight = v.pixels[i].weight;
    const double error = errors[i];
    errors.set(i, 2 * weight * error);
    return weight * error * error + (i == 0 ? prior.cost(v.camera[0]) : 0);
  }
};

/// Takes a gradient back through half of the blur. A mirrored blur is its own adjoint.
struct BlurAdjointKernel {
  CameraViews v;
  bool is_row;
  View<const double> from;
  View<double> to;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    double sum = 0;
    v.along(is_row, i, v.camera[0].reach, [&](const BlurJet& tap, int one, int other) {
      sum += tap[0] * (from[one] + from[other]);
    });
    to.set(i, sum);
  }
};

/// Sets what a unit of flux would cost in a pixel of one film, and clears that pixel.
template <class T>
struct ExposeAdjointKernel {
  PhotoFilm to;
  double share;  ///< The image holds this multiple of the film.
  View<const Camera> camera;
  View<const double> image_gradient;
  View<T> pixel_gradient;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const double factor = share * camera[0].at[Camera::kGain];
    const double sum = to.film.gather(i, 1, [&](std::size_t k) {
      const int x = static_cast<int>(k) % to.film.columns - to.margin();
      const int y = static_cast<int>(k) / to.film.columns - to.margin();
      const bool is_inside = x >= 0 && x < to.columns && y >= 0 && y < to.rows;
      return is_inside ? image_gradient[static_cast<std::size_t>(y) * to.columns + x] : 0;
    });
    pixel_gradient.set(i, static_cast<T>(kWholeLight * to.exposure * factor * sum));
    to.film.light.set(i, 0);
  }
};

}  // namespace bumpfit
