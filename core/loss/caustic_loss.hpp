// The caustic loss: how far the light that a lens or mirror throws on a screen is from a picture.
#pragma once

#include <string_view>

#include "core/loss/caustic_kernels.hpp"
#include "core/loss/corners.hpp"
#include "core/loss/loss_stage.hpp"
#include "core/loss/pyramid.hpp"
#include "core/primitives/layout.hpp"

namespace bumpfit {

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
          rays_(upload(exec, loss.rays)),
          incidence_(upload(exec, loss.incidence)),
          pixels_(upload(exec, loss.pixels)),
          spread_(upload(exec, loss.spread)),
          floor_(upload(exec, loss.floor)),
          light_(upload(exec, std::vector<std::int64_t>(loss.pixels.size()))),
          prices_(allocate<Real>(exec, loss.pixels.size())),
          sums_(upload(exec, std::vector<double>(kSums))),
          pyramid_(exec, setting_.columns, setting_.rows),
          corners_(exec, loss.corners) {
      setting_.weight = weight;
      setting_.form = loss.form(0);
    }

    void set_blur(double blur) override { setting_.form = loss_.form(blur); }

    void run(View<const Real> rise, View<Real> gradient, View<double> value) override {
      const auto sum = [&](Sum which) { return sums_.view().slice(which, 1); };
      const CastKernel<Real> cast{setting_, rays_.view(), incidence_.view(), rise};
      const CanvasViews canvas{setting_.columns, setting_.rows, setting_.form.waste, pixels_.view(),
                               spread_.view(),   light_.view(), sum(kLight)};
      const std::size_t count = canvas.pixels.size();
      exec_.splat(cast.rays.size(), cast, canvas.light);
      exec_.sum(count, TotalLightKernel{canvas.light}, sum(kLight));
      exec_.sum(
          count,
          ResidualKernel{canvas, setting_.form.first_level == 0 ? 1.0 : 0.0, pyramid_.image()},
          sum(kPixelCost));
      pyramid_.weigh(exec_, setting_.form.far_weight, setting_.form.first_level, sum(kFarCost));
      exec_.sum(count, PriceKernel<Real>{canvas, pyramid_.image(), prices_.view()},
                sum(kMeanPrice));
      exec_.sum(cast.rays.size(),
                CastAdjointKernel<Real>{cast, prices_.view(), sum(kMeanPrice), corners_.view()},
                sum(kRayCost));
      corners_.add_to(exec_, gradient);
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
    Buffer<Exec, Ray> rays_;
    Buffer<Exec, Incidence<float>> incidence_;
    Buffer<Exec, CanvasPixel> pixels_;
    Buffer<Exec, SpreadTap> spread_;
    Buffer<Exec, float> floor_;
    Buffer<Exec, std::int64_t> light_;
    Buffer<Exec, Real> prices_;
    Buffer<Exec, double> sums_;
    Pyramid<Exec> pyramid_;
    CornerGradient<Exec, Real> corners_;
  };
};

}  // namespace bumpfit
