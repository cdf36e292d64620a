// The launches of one evaluation of a caustic of spots or lenslets. Its rays follow the facets.
#pragma once

#include "core/base/host_executor.hpp"
#include "core/base/primitives/layout.hpp"
#include "core/losses/caustic/pyramid.hpp"
#include "core/losses/caustic/ray_bundle.hpp"
#include "core/losses/caustic/rays.hpp"
#include "core/losses/corners.hpp"

namespace bumpfit {

/// Does the work on each ray. The host has a faster form for floats.
template <class Exec, class Real>
class RayCaster {
 public:
  RayCaster(Exec& exec, const CausticRays& loss)
      : exec_(exec),
        rays_(upload(exec, loss.rays)),
        incidence_(upload(exec, loss.incidence)),
        corners_(exec, loss.corners) {}

  /// Adds to the light.
  void cast(const CausticSetting& setting, View<const Real> displacement,
            View<std::int64_t> light) {
    exec_.splat(rays_.view().size(), kernel(setting, displacement), light);
  }

  /// Follows cast(). Adds to the gradient, and sets the rays' own cost.
  void pull_back(const CausticSetting& setting, const CanvasGradient<Real>& pixel_gradient,
                 View<const Real> displacement, View<Real> gradient, View<double> cost) {
    exec_.sum(
        rays_.view().size(),
        CastAdjointKernel<Real>{kernel(setting, displacement), pixel_gradient, corners_.view()},
        cost);
    corners_.add_to(exec_, gradient);
  }

 private:
  CastKernel<Real> kernel(const CausticSetting& setting, View<const Real> displacement) {
    return {setting, rays_.view(), incidence_.view(), displacement};
  }

  Exec& exec_;
  Buffer<Exec, Ray> rays_;
  Buffer<Exec, Incidence<float>> incidence_;
  CornerGradient<Exec, Real> corners_;
};

template <>
class RayCaster<HostExecutor, float> : public BundledRayCaster {
 public:
  RayCaster(HostExecutor&, const CausticRays& loss) : BundledRayCaster(loss) {}
};

template <class Exec, class Real>
class SpotOperator final : public LossOperator<Real> {
 public:
  SpotOperator(Exec& exec, const CausticRays& loss, double weight)
      : exec_(exec),
        loss_(loss),
        setting_(loss.setting),
        rays_(exec, loss),
        pixels_(upload(exec, loss.pixels)),
        spread_(upload(exec, loss.spread)),

        light_(upload(exec, std::vector<std::int64_t>(loss.pixels.size()))),
        pixel_gradient_(allocate<Real>(exec, loss.pixels.size())),
        sums_(upload(exec, std::vector<double>(kSums))),
        pyramid_(exec, setting_.columns, setting_.rows) {
    setting_.weight = weight;
  }

  void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
    setting_.form = loss_.form(this->relaxation_);
    const auto sum = [&](Sum which) { return sums_.view().slice(which, 1); };
    const CanvasViews canvas{setting_.columns, setting_.rows, setting_.form.waste, pixels_.view(),
                             spread_.view(),   light_.view(), sum(kLight)};
    const std::size_t count = canvas.pixels.size();
    rays_.cast(setting_, displacement, canvas.light);
    using namespace pyramid_kernels;
    exec_.template join<TotalLightKernel, ResidualKernel, pyramid_kernels::Reduce, Square, Adjoint,
                        PixelGradientKernel<Real>>([&] {
      exec_.sum(count, TotalLightKernel{canvas.light}, sum(kLight));
      exec_.sum(
          count,
          ResidualKernel{canvas, setting_.form.first_level == 0 ? 1.0 : 0.0, pyramid_.image()},
          sum(kPixelCost));
      pyramid_.weigh(exec_, setting_.form.far_weight, setting_.form.first_level, sum(kFarCost));
      exec_.sum(count, PixelGradientKernel<Real>{canvas, pyramid_.image(), pixel_gradient_.view()},
                sum(kMeanGradient));
    });
    rays_.pull_back(setting_, {pixel_gradient_.view(), sum(kMeanGradient)}, displacement, gradient,
                    sum(kRayCost));

    block_sum(exec_, sums_.view().first(kLight), kLight, value);
  }

 private:
  /// Those before kLight add up to the loss.
  enum Sum : std::size_t {
    kPixelCost,
    kFarCost,
    kRayCost,

    kLight,
    kMeanGradient,
    kSums
  };

  Exec& exec_;
  const CausticRays& loss_;
  CausticSetting setting_;
  RayCaster<Exec, Real> rays_;
  Buffer<Exec, CanvasPixel> pixels_;
  Buffer<Exec, SpreadTap> spread_;

  Buffer<Exec, std::int64_t> light_;
  Buffer<Exec, Real> pixel_gradient_;
  Buffer<Exec, double> sums_;
  Pyramid<Exec> pyramid_;
};

}  // namespace bumpfit
