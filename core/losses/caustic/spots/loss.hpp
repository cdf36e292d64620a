// The loss of spots and lenslets: the error of the light that each facet's ray brings to the film.
#pragma once

#include "core/base/primitives/layout.hpp"
#include "core/losses/caustic/form.hpp"
#include "core/losses/caustic/scene.hpp"
#include "core/losses/caustic/spots/pyramid.hpp"
#include "core/optics/facet_renderer.hpp"

namespace bumpfit {

struct SpotPixel {
  double target;     ///< its share of the light
  double scale;      ///< 1 / |target| in the picture, 0 on the margin
  double is_bright;  ///< 0 where light is wasted, the margin included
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
    residual.set(i, error);
    return weight * error * error + kWasteCost * ((i == 0 ? 1 : 0) - pixel.is_bright * light);
  }
};

/// What a unit of flux would cost in each pixel. Returns the pixel's part of the mean gradient, and
/// clears it.
template <class T>
struct PixelGradientKernel {
  SpotViews v;
  View<const double> residual_gradient;
  View<T> pixel_gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const double gradient = kWholeLight * v.per_total() * v.film.gather(i, 1, [&](std::size_t k) {
      const SpotPixel pixel = v.pixels[k];
      return residual_gradient[k] * pixel.scale - kWasteCost * pixel.is_bright;
    });
    const double share = static_cast<double>(v.film.light[i]) * v.per_total();
    pixel_gradient.set(i, static_cast<T>(gradient));
    v.film.light.set(i, 0);
    return gradient * share;
  }
};

struct SpotLoss {
  FacetRays rays;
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
  class Operator;
};

template <class Exec, class Real>
class SpotLoss::Operator final : public LossOperator<Real> {
 public:
  Operator(Exec& exec, const SpotLoss& loss, double weight)
      : exec_(exec),
        loss_(loss),
        setting_(loss.rays.setting),
        renderer_(exec, loss.rays),
        pixels_(upload(exec, loss.pixels)),
        spread_(upload(exec, loss.rays.spread)),
        light_(upload(exec, std::vector<std::int64_t>(loss.pixels.size()))),
        pixel_gradient_(allocate<Real>(exec, loss.pixels.size())),
        sums_(upload(exec, std::vector<double>(kSums))),
        pyramid_(exec, setting_.columns, setting_.rows) {
    setting_.weight = weight;
  }

  void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
    const double far_weight = far_weight_at(this->relaxation_);
    const std::size_t first_level = loss_.first_level(this->relaxation_);
    setting_.form = transport_form(far_weight);
    setting_.form.relaxation = this->relaxation_;
    setting_.form.ramp = loss_.rays.ramp();
    const auto sum = [&](Sum which) { return sums_.view().slice(which, 1); };
    const SpotViews v{{setting_.columns, setting_.rows, spread_.view(), light_.view()},
                      pixels_.view(),
                      sum(kLight)};
    const std::size_t count = v.pixels.size();
    renderer_.render(setting_, displacement, v.film.light);
    using namespace pyramid_kernels;
    exec_.template join<TotalLightKernel, ResidualKernel, pyramid_kernels::Reduce, Square, Adjoint,
                        PixelGradientKernel<Real>>([&] {
      exec_.sum(count, TotalLightKernel{v.film.light}, sum(kLight));
      exec_.sum(count, ResidualKernel{v, first_level == 0 ? 1.0 : 0.0, pyramid_.image()},
                sum(kPixelCost));
      pyramid_.weigh(exec_, far_weight, first_level, sum(kFarCost));
      exec_.sum(count, PixelGradientKernel<Real>{v, pyramid_.image(), pixel_gradient_.view()},
                sum(kMeanGradient));
    });
    renderer_.pull_back(setting_, {pixel_gradient_.view(), sum(kMeanGradient)}, displacement,
                        gradient, sum(kRayCost));
    block_sum(exec_, sums_.view().first(kLight), kLight, value);
  }

 private:
  /// Those before kLight add up to the loss.
  enum Sum : std::size_t { kPixelCost, kFarCost, kRayCost, kLight, kMeanGradient, kSums };

  Exec& exec_;
  const SpotLoss& loss_;
  TransportSetting setting_;
  FacetRenderer<Exec, Real> renderer_;
  Buffer<Exec, SpotPixel> pixels_;
  Buffer<Exec, SpreadTap> spread_;
  Buffer<Exec, std::int64_t> light_;
  Buffer<Exec, Real> pixel_gradient_;
  Buffer<Exec, double> sums_;
  Pyramid<Exec> pyramid_;
};

}  // namespace bumpfit
