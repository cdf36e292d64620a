// The caustic loss: how far the light that a lens or mirror throws on a screen is from a picture.
#pragma once

#include <string_view>

#include "core/loss/caustic_kernels.hpp"
#include "core/loss/corners.hpp"
#include "core/loss/loss_stage.hpp"
#include "core/loss/pyramid.hpp"
#include "core/primitives/layout.hpp"

namespace bumpfit {

template <class Exec, class Real>
class RayCaster;

struct CausticLoss {
  static constexpr std::string_view kType = "caustic";

  CausticSetting setting;  ///< the stage adds the weight and the form
  std::vector<Ray> rays;
  std::vector<Incidence<float>> incidence;
  Groups corners;
  std::vector<CanvasPixel> pixels;
  std::vector<SpreadTap> spread;
  std::vector<float> floor;  ///< the least rise of each point, or empty
  double floor_stiffness = 0;
  bool has_foci = false;  ///< the bumps are lenslets
  double lever = 0;       ///< the pixels that light moves under a slope of one rise per unit
  double cell = 0;        ///< the side of the surface that a pixel has, on average
  double facet_size = 0;  ///< on average, in cells

  [[nodiscard]] CausticForm form(double blur) const;
  [[nodiscard]] Stiffness stiffness(double blur) const;

  template <class Exec, class Real>
  class Stage final : public LossStage<Real> {
   public:
    Stage(Exec& exec, const CausticLoss& loss, double weight)
        : exec_(exec),
          loss_(loss),
          setting_(loss.setting),
          rays_(exec, loss),
          pixels_(upload(exec, loss.pixels)),
          spread_(upload(exec, loss.spread)),
          floor_(upload(exec, loss.floor)),
          light_(upload(exec, std::vector<std::int64_t>(loss.pixels.size()))),
          prices_(allocate<Real>(exec, loss.pixels.size())),
          sums_(upload(exec, std::vector<double>(kSums))),
          pyramid_(exec, setting_.columns, setting_.rows) {
      setting_.weight = weight;
      setting_.form = loss.form(0);
    }

    void set_blur(double blur) override { setting_.form = loss_.form(blur); }

    void run(View<const Real> rise, View<Real> gradient, View<double> value) override {
      const auto sum = [&](Sum which) { return sums_.view().slice(which, 1); };
      const CanvasViews canvas{setting_.columns, setting_.rows, setting_.form.waste, pixels_.view(),
                               spread_.view(),   light_.view(), sum(kLight)};
      const std::size_t count = canvas.pixels.size();
      rays_.cast(setting_, rise, canvas.light);
      exec_.sum(count, TotalLightKernel{canvas.light}, sum(kLight));
      exec_.sum(
          count,
          ResidualKernel{canvas, setting_.form.first_level == 0 ? 1.0 : 0.0, pyramid_.image()},
          sum(kPixelCost));
      pyramid_.weigh(exec_, setting_.form.far_weight, setting_.form.first_level, sum(kFarCost));
      exec_.sum(count, PriceKernel<Real>{canvas, pyramid_.image(), prices_.view()},
                sum(kMeanPrice));
      rays_.pull(setting_, {prices_.view(), sum(kMeanPrice)}, rise, gradient, sum(kRayCost));
      if (!loss_.floor.empty()) {
        exec_.sum(rise.size(),
                  ClearanceKernel<Real>{floor_.view(), loss_.floor_stiffness, setting_.weight, rise,
                                        gradient},
                  sum(kFloorCost));
      }
      block_sum(exec_, sums_.view().first(kLight), kLight, value);
    }

   private:
    /// Those before kLight add up to the loss.
    enum Sum : std::size_t {
      kPixelCost,
      kFarCost,
      kRayCost,
      kFloorCost,
      kLight,
      kMeanPrice,
      kSums
    };

    Exec& exec_;
    const CausticLoss& loss_;
    CausticSetting setting_;
    RayCaster<Exec, Real> rays_;
    Buffer<Exec, CanvasPixel> pixels_;
    Buffer<Exec, SpreadTap> spread_;
    Buffer<Exec, float> floor_;
    Buffer<Exec, std::int64_t> light_;
    Buffer<Exec, Real> prices_;
    Buffer<Exec, double> sums_;
    Pyramid<Exec> pyramid_;
  };
};

/// The work that is done per ray. An executor may specialise it.
template <class Exec, class Real>
class RayCaster {
 public:
  RayCaster(Exec& exec, const CausticLoss& loss)
      : exec_(exec),
        rays_(upload(exec, loss.rays)),
        incidence_(upload(exec, loss.incidence)),
        corners_(exec, loss.corners) {}

  /// Adds to the light.
  void cast(const CausticSetting& setting, View<const Real> rise, View<std::int64_t> light) {
    exec_.splat(rays_.view().size(), kernel(setting, rise), light);
  }

  /// Follows cast(). Adds to the gradient, and sets the rays' own cost.
  void pull(const CausticSetting& setting, const RayPrices<Real>& prices, View<const Real> rise,
            View<Real> gradient, View<double> cost) {
    exec_.sum(rays_.view().size(),
              CastAdjointKernel<Real>{kernel(setting, rise), prices, corners_.view()}, cost);
    corners_.add_to(exec_, gradient);
  }

 private:
  CastKernel<Real> kernel(const CausticSetting& setting, View<const Real> rise) {
    return {setting, rays_.view(), incidence_.view(), rise};
  }

  Exec& exec_;
  Buffer<Exec, Ray> rays_;
  Buffer<Exec, Incidence<float>> incidence_;
  CornerGradient<Exec, Real> corners_;
};

}  // namespace bumpfit
