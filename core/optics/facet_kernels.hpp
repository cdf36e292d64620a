// The kernels that send a ray from each facet to the film, and take the film's gradient back.
#pragma once

#include "core/optics/transport.hpp"

namespace bumpfit {

/// A facet's light, from its middle. The facet's share is of the light.
template <class F>
struct RayOf {
  FacetOf<F> facet;
  F x, y, gap;      ///< as in Beam
  F second, third;  ///< the middle's barycentric coordinates

  [[nodiscard]] const auto& vertices() const { return facet.corner; }
};
using Ray = RayOf<float>;

/// `h` is what the facet's displacements() gives.
template <class T, class F>
BUMPFIT_INLINE Beam<T> beam_of(const RayOf<F>& ray, const Incidence<F>& light,
                               const std::array<T, 3>& h) {
  return {ray.x,
          ray.y,
          ray.gap,
          h[0] + ray.second * h[1] + ray.third * h[2],
          ray.facet.share,
          ray.facet.slope(h),
          {{light.slant.x, light.slant.y}, light.narrowing, light.dimming}};
}

template <class T, class F>
BUMPFIT_INLINE std::array<T, 3> beam_adjoint(const RayOf<F>& ray, const BeamGradient<T>& upstream) {
  return ray.facet.pull_back(upstream.slope,
                             {upstream.displacement, upstream.displacement * ray.second,
                              upstream.displacement * ray.third});
}

template <class T>
struct CastKernel {
  TransportSetting setting;
  View<const Ray> rays;
  View<const Incidence<float>> incidence;  ///< per ray, or one for all
  View<const T> displacement;
  RayTransport<T> optics{setting};

  [[nodiscard]] BUMPFIT_INLINE Beam<T> beam(std::size_t i) const {
    const Ray ray = rays[i];
    return beam_of(ray, incidence[min_of(i, incidence.size() - 1)],
                   ray.facet.displacements<T>(displacement));
  }

  template <class Add>
  BUMPFIT_INLINE void operator()(std::size_t i, const Add& add) const {
    const auto at = optics.land(beam(i));
    const Quad<T> portions = RayTransport<T>::portions(at);
    const Quad<std::size_t> pixels =
        setting.pixels_from(static_cast<int>(at.across.first), static_cast<int>(at.up.first));
    for (std::size_t k = 0; k < pixels.size(); ++k)
      add(pixels[k], static_cast<std::int64_t>(portions[k]));
  }
};

/// The share of a point's light that the source's size moves by so many pixels.
struct SpreadTap {
  int x, y;
  double share;
};

struct FilmViews {
  int columns, rows;
  View<const SpreadTap> spread;
  View<std::int64_t> light;

  /// The sum of share * value(the pixel that lies `sign` times the tap's shift from pixel i).
  template <class Value>
  [[nodiscard]] BUMPFIT_INLINE double gather(std::size_t i, int sign, const Value& value) const {
    if (spread.size() == 1) return value(i);
    double sum = 0;
    for (std::size_t k = 0; k < spread.size(); ++k) {
      const SpreadTap tap = spread[k];
      const int x = static_cast<int>(i) % columns + sign * tap.x;
      const int y = static_cast<int>(i) / columns + sign * tap.y;
      if (x < 0 || x >= columns || y < 0 || y >= rows) continue;
      sum += tap.share * value(static_cast<std::size_t>(y) * columns + x);
    }
    return sum;
  }
};

struct TotalLightKernel {
  View<const std::int64_t> light;

  BUMPFIT_INLINE double operator()(std::size_t i) const { return static_cast<double>(light[i]); }
};

template <class T>
struct FilmGradient {
  View<const T> of_pixels;
  View<const double> mean;
};

/// Returns a ray's own cost, and stores its whole gradient.
template <class T>
struct CastAdjointKernel {
  CastKernel<T> cast;
  FilmGradient<T> pixel_gradient;
  View<T> corners;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const Beam<T> beam = cast.beam(i);
    const auto at = cast.optics.land(beam);
    const Quad<std::size_t> p =
        cast.setting.pixels_from(static_cast<int>(at.across.first), static_cast<int>(at.up.first));
    const View<const T> all = pixel_gradient.of_pixels;
    const Quad<T> own = {all[p[0]], all[p[1]], all[p[2]], all[p[3]]};
    store_corners(corners, i,
                  beam_adjoint(cast.rays[i],
                               cast.optics.pull_back(beam, at, own, T(pixel_gradient.mean[0]))));
    return cast.optics.own_cost(beam, at);
  }
};

}  // namespace bumpfit
