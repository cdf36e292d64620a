// Light from each facet to the screen, and its gradient back.
//
// Lengths are in pixels. The canvas is the picture with a ring of one pixel around it, which takes
// all stray light; its pixel (x, y) is centred on that point, and y rises with the mesh's.
#pragma once

#include "core/math/facet.hpp"
#include "core/math/refraction.hpp"

namespace bumpfit {

/// A facet's light, from its middle.
struct Ray {
  Facet facet;
  float x, y;
  float gap;            ///< to the screen, at rise 0
  float second, third;  ///< the middle's barycentric coordinates
};

/// One form of the loss.
struct CausticForm {
  double blur;        ///< the share of the light that is binned bilinearly, and not sharply
  double ramp;        ///< over this width a sharp ray passes from one pixel to the next
  double far_weight;  ///< of the pyramid
  double stray;       ///< the cost of light a pixel outside the ring
  double waste;       ///< the cost of light that is lost, or falls where it should be dark
};

/// A ray at the present rises.
template <class T>
struct Beam {
  T x, y, gap, share;
  Slope<T> slope;
};

template <class T, class Rises>
BUMPFIT_INLINE Beam<T> beam_of(const Ray& ray, Rises rise, T pixels_per_rise) {
  const std::array<T, 3> h = ray.facet.rises<T>(rise);
  return {ray.x, ray.y, ray.gap - pixels_per_rise * (h[0] + ray.second * h[1] + ray.third * h[2]),
          ray.facet.share, ray.facet.slope(h)};
}

/// The gradient of a beam's cost.
template <class T>
struct BeamPull {
  Slope<T> slope;
  T gap;
};

template <class T>
BUMPFIT_INLINE std::array<T, 3> beam_adjoint(const Ray& ray, const BeamPull<T>& pull,
                                             T pixels_per_rise) {
  const T by_rise = -pixels_per_rise * pull.gap;
  return ray.facet.pull_back(pull.slope, {by_rise, by_rise * ray.second, by_rise * ray.third});
}

/// All the incident light, as an integer on the canvas.
inline constexpr double kWholeLight = 0x1p60;

/// A beam falls on four pixels: the first, the next, and the two above them.
template <class T>
using Quad = std::array<T, 4>;

struct CausticSetting {
  int columns, rows;  ///< of the canvas
  double ior, pixels_per_rise, weight;
  CausticForm form;

  [[nodiscard]] BUMPFIT_INLINE Quad<std::size_t> pixels_from(int x, int y) const {
    const std::size_t first = static_cast<std::size_t>(y) * columns + x;
    return {first, first + 1, first + columns, first + columns + 1};
  }
};

/// One beam's way to the screen and back, for scalars and SIMD lanes.
template <class T>
class CausticOptics {
 public:
  /// How a beam divides between a pixel and the next along one axis.
  struct Split {
    T first, upper, slope;
    T excess;  ///< beyond the ring, signed
  };

  struct Landing {
    Refraction<T> refraction;
    Split across, up;
  };

  BUMPFIT_INLINE explicit CausticOptics(const CausticSetting& s)
      : last_x_(T(s.columns - 1)),
        last_y_(T(s.rows - 1)),
        per_side_(T(1.0 / max_of(s.columns, s.rows))),
        ior_(T(s.ior)),
        weight_(T(s.weight)),
        blur_(T(s.form.blur)),
        sharpness_(T(1 / s.form.ramp)),
        stray_(T(s.form.stray)),
        waste_(T(s.form.waste)) {}

  [[nodiscard]] BUMPFIT_INLINE Landing land(const Beam<T>& beam) const {
    const Slope<T> s = beam.slope;
    const Refraction<T> refraction = refract(mul_add(s.x, s.x, s.y * s.y), ior_);
    const T reach = beam.gap * refraction.bend;
    return {refraction, split(mul_add(reach, s.x, beam.x), last_x_),
            split(mul_add(reach, s.y, beam.y), last_y_)};
  }

  /// In units of the canvas.
  [[nodiscard]] static BUMPFIT_INLINE Quad<T> portions(const Beam<T>& beam, const Landing& at) {
    const T passed = at.refraction.passed;
    const T light = choose(T(0) < passed, T(kWholeLight) * beam.share * passed, T(0));
    const T high = light * at.up.upper;
    const T low = light - high;
    return {low - low * at.across.upper, low * at.across.upper, high - high * at.across.upper,
            high * at.across.upper};
  }

  /// What the beam costs for straying or being reflected, beyond what its pixels cost.
  [[nodiscard]] BUMPFIT_INLINE T own_cost(const Beam<T>& beam, const Landing& at) const {
    const T tolls = toll(at.across.excess).value + toll(at.up.excess).value;
    return beam.share *
           (tolls + mul_add(waste_, T(1) - at.refraction.passed, at.refraction.excess));
  }

  [[nodiscard]] BUMPFIT_INLINE BeamPull<T> pull(const Beam<T>& beam, const Landing& at,
                                                const Quad<T>& prices) const {
    const Refraction<T>& r = at.refraction;
    const T low_step = prices[1] - prices[0];
    const T high_step = prices[3] - prices[2];
    const T low = mul_add(at.across.upper, low_step, prices[0]);
    const T up_step = mul_add(at.across.upper, high_step, prices[2]) - low;
    const T across_step = mul_add(at.up.upper, high_step - low_step, low_step);
    const T share = weight_ * beam.share;
    const T pull_x =
        share * mul_add(r.passed * at.across.slope, across_step, toll(at.across.excess).slope);
    const T pull_y = share * mul_add(r.passed * at.up.slope, up_step, toll(at.up.excess).slope);
    const T along = mul_add(pull_x, beam.slope.x, pull_y * beam.slope.y);
    const T by_loss =
        mul_add(mul_add(at.up.upper, up_step, low) - waste_, r.passed_slope, r.excess_slope);
    const T steepen = T(2) * mul_add(along * beam.gap, r.bend_slope, share * by_loss);
    const T reach = beam.gap * r.bend;
    return {{mul_add(reach, pull_x, steepen * beam.slope.x),
             mul_add(reach, pull_y, steepen * beam.slope.y)},
            along * r.bend};
  }

 private:
  struct Toll {
    T value, slope;
  };

  [[nodiscard]] BUMPFIT_INLINE Split split(T position, T last) const {
    // Written so that a NaN lands on the canvas, and shows in the excess.
    const T held = choose(T(0) < position, min_of(position, last), T(0));
    const T first = min_of(whole_part(held), last - T(1));
    const T t = held - first;
    const T s = clamped(mul_add(t - T(0.5), sharpness_, T(0.5)), T(0), T(1));
    const T sharp = T(1) - blur_;
    const T slope = mul_add(T(6) * sharp * sharpness_, s * (T(1) - s), blur_);
    return {first, mul_add(blur_, t, sharp * s * s * (T(3) - T(2) * s)),
            choose(held == position, slope, T(0)), position - held};
  }

  /// It grows as the square nearby, as the pyramid's energy does, and in proportion far away.
  [[nodiscard]] BUMPFIT_INLINE Toll toll(T excess) const {
    const T damping = T(1) / mul_add(absolute(excess), per_side_, T(1));
    return {stray_ * excess * excess * damping, stray_ * excess * damping * (T(1) + damping)};
  }

  T last_x_, last_y_, per_side_, ior_, weight_, blur_, sharpness_, stray_, waste_;
};

template <class T>
struct CastKernel {
  CausticSetting setting;
  View<const Ray> rays;
  View<const T> rise;
  CausticOptics<T> optics{setting};

  template <class Add>
  BUMPFIT_INLINE void operator()(std::size_t i, const Add& add) const {
    const Beam<T> beam = beam_of(rays[i], rise, T(setting.pixels_per_rise));
    const auto at = optics.land(beam);
    const Quad<T> portions = CausticOptics<T>::portions(beam, at);
    const Quad<std::size_t> pixels =
        setting.pixels_from(static_cast<int>(at.across.first), static_cast<int>(at.up.first));
    for (std::size_t k = 0; k < pixels.size(); ++k)
      add(pixels[k], static_cast<std::int64_t>(portions[k]));
  }
};

struct CanvasPixel {
  double target;   ///< its share of the light
  double scale;    ///< 1 / |target| in the picture, 0 on the ring
  double is_dark;  ///< 1 where light is wasted, the ring included
};

/// Turns light into a residual and clears the canvas. Returns the pixel's own cost.
struct ResidualKernel {
  View<const CanvasPixel> pixels;
  double waste;
  View<std::int64_t> canvas;
  View<double> residual;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const CanvasPixel pixel = pixels[i];
    const double light = static_cast<double>(canvas[i]) / kWholeLight;
    const double error = (light - pixel.target) * pixel.scale;
    canvas.set(i, 0);
    residual.set(i, error);
    return error * error + waste * pixel.is_dark * light;
  }
};

/// What a unit of light would cost in each pixel.
template <class T>
struct PriceKernel {
  View<const CanvasPixel> pixels;
  double waste;
  View<const double> residual_gradient;
  View<T> prices;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const CanvasPixel pixel = pixels[i];
    prices.set(i, static_cast<T>(residual_gradient[i] * pixel.scale + waste * pixel.is_dark));
  }
};

/// Returns a ray's own cost, and stores its whole gradient.
template <class T>
struct CastAdjointKernel {
  CastKernel<T> cast;
  View<const T> prices;
  View<T> corners;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const Ray ray = cast.rays[i];
    const auto pixels_per_rise = T(cast.setting.pixels_per_rise);
    const Beam<T> beam = beam_of(ray, cast.rise, pixels_per_rise);
    const auto at = cast.optics.land(beam);
    const Quad<std::size_t> p =
        cast.setting.pixels_from(static_cast<int>(at.across.first), static_cast<int>(at.up.first));
    store_corners(
        corners, i,
        beam_adjoint(
            ray,
            cast.optics.pull(beam, at, {prices[p[0]], prices[p[1]], prices[p[2]], prices[p[3]]}),
            pixels_per_rise));
    return cast.optics.own_cost(beam, at);
  }
};

}  // namespace bumpfit
