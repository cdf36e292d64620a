// The loss of spots and lenslets: the error of the light that each facet's ray brings to the film.
#pragma once

#include "core/base/primitives/layout.hpp"
#include "core/losses/caustic/pyramid.hpp"
#include "core/losses/caustic/scene.hpp"
#include "core/optics/facet_renderer.hpp"

namespace bumpfit {

struct SpotPixel {
  std::size_t place;     ///< It lies here in the pyramid's grids.
  double target = 0;     ///< This is its share of the light.
  double scale = 0;      ///< It is 1 over the target's norm in the picture, and 0 on the margin.
  double is_bright = 0;  ///< It is 0 where light is wasted, as on the margin.
};

struct SpotViews {
  FilmViews film;
  View<const SpotPixel> pixels;
  View<const double> total;  ///< of the light

  [[nodiscard]] BUMPFIT_INLINE double per_total() const { return 1 / max_of(total[0], 1.0); }
};

/// Turns light into a residual. Returns the pixel's own cost.
struct ResidualKernel {
  SpotViews v;
  double weight;
  View<double> residual;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const SpotPixel pixel = v.pixels[i];
    const double light = v.per_total() * v.film.gather(i, -1, TotalLightKernel{v.film.light});
    const double error = (light - pixel.target) * pixel.scale;
    residual.set(pixel.place, error);
    return weight * error * error + kWasteCost * ((i == 0 ? 1 : 0) - pixel.is_bright * light);
  }
};

/// Sets what a unit of flux costs in a pixel, clears it, and returns its part of the mean gradient.
template <class T>
struct PixelGradientKernel {
  SpotViews v;
  View<const double> residual_gradient;
  View<T> pixel_gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const double gradient = kWholeLight * v.per_total() * v.film.gather(i, 1, [&](std::size_t k) {
      const SpotPixel pixel = v.pixels[k];
      return residual_gradient[pixel.place] * pixel.scale - kWasteCost * pixel.is_bright;
    });
    const double share = static_cast<double>(v.film.light[i]) * v.per_total();
    pixel_gradient.set(i, static_cast<T>(gradient));
    v.film.light.set(i, 0);
    return gradient * share;
  }
};

struct SpotLoss {
  FacetRays rays;
  GridShape grid;
  std::vector<SpotPixel> pixels;
  bool has_foci;  ///< The bumps are lenslets.

  SpotLoss(const CausticScene& scene, const MovingSurface& surface, bool is_focused);

  [[nodiscard]] double ray_count() const { return static_cast<double>(rays.rays.size()); }
  [[nodiscard]] Stiffness stiffness(LossForm form) const {
    return caustic_stiffness(far_weight_at(form.relaxation), rays.scales);
  }
  /// Returns the finest level of the pyramid that counts, where 0 is the image.
  [[nodiscard]] std::size_t first_level(double relaxation) const;

  template <class Exec, class Real>
  struct Operator;
};

template <class Exec, class Real>
struct SpotLoss::Operator {
  /// The loss is the sum of those from kPixelCost on.
  enum Sum : std::size_t { kLight, kMeanGradient, kPixelCost, kRayCost, kFarCosts };

  Exec& exec;
  const SpotLoss& loss;
  double weight;
  FacetRenderer<Exec, Real> renderer{exec, loss.rays};
  Pyramid<Exec, double> pyramid{exec, loss.grid, loss.rays.setting.columns};
  Buffer<Exec, SpotPixel> pixels = upload(exec, loss.pixels);
  Buffer<Exec, SpreadTap> spread = upload(exec, loss.rays.spread);
  Buffer<Exec, std::int64_t> light = upload(exec, loss.rays.blank_film());
  Buffer<Exec, Real> pixel_gradient = allocate<Real>(exec, loss.pixels.size());
  Buffer<Exec, double> sums =
      upload(exec, std::vector<double>(kFarCosts + pyramid.coarser_levels()));
  double relaxation = 0;

  void set_form(LossForm form) { relaxation = form.relaxation; }

  void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
    const double far_weight = far_weight_at(relaxation);
    const std::size_t first_level = min_of(loss.first_level(relaxation), pyramid.coarser_levels());
    const auto weight_of = [&](std::size_t k) {
      return k < first_level ? 0 : k == 0 ? 1 : far_weight;
    };
    TransportSetting setting = loss.rays.setting;
    setting.weight = weight;
    setting.form = transport_form(far_weight, relaxation, setting.form.ramp);
    const auto sum = [&](Sum which) { return sums.view().slice(which, 1); };
    const SpotViews v{
        {setting.columns, setting.rows, spread.view(), light.view()}, pixels.view(), sum(kLight)};
    const std::size_t count = v.pixels.size();
    renderer.render(setting, displacement, v.film.light);
    exec.template join<TotalLightKernel, ResidualKernel, OnGrid<double, HalveKernel<double>>,
                       OnGrid<double, HalveAdjointKernel<double>>, PixelGradientKernel<Real>>([&] {
      exec.sum(count, TotalLightKernel{v.film.light}, sum(kLight));
      exec.sum(count, ResidualKernel{v, weight_of(0), pyramid.image().values}, sum(kPixelCost));
      pyramid.weigh(weight_of, sums.view().slice(kFarCosts, pyramid.coarser_levels()));
      exec.sum(count,
               PixelGradientKernel<Real>{v, pyramid.gradient().values, pixel_gradient.view()},
               sum(kMeanGradient));
    });
    renderer.pull_back(setting, {pixel_gradient.view(), sum(kMeanGradient)}, displacement, gradient,
                       sum(kRayCost));
    const std::size_t costs = sums.view().size() - kPixelCost;
    block_sum(exec, sums.view().slice(kPixelCost, costs), costs, value);
  }
};

}  // namespace bumpfit
