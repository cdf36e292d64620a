// The caustic loss: how far the light that a lens throws on a screen is from a picture.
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

  std::vector<Ray> rays;
  Groups corners;
  int columns = 0;  ///< of the canvas
  int rows = 0;
  std::vector<CanvasPixel> pixels;
  double ior = 0;
  double pixel = 0;  ///< in the mesh's units
  double pixels_per_rise = 0;
  double gap = 0;         ///< to the screen, in pixels
  double facet_size = 0;  ///< on average, in pixels

  [[nodiscard]] CausticForm form(double blur) const;
  [[nodiscard]] Stiffness stiffness(double blur) const;

  template <class Exec, class Real>
  class Stage final : public LossStage<Real> {
   public:
    Stage(Exec& exec, const CausticLoss& loss, double weight)
        : exec_(exec),
          loss_(loss),
          weight_(weight),
          form_(loss.form(0)),
          rays_(upload(exec, loss.rays)),
          pixels_(upload(exec, loss.pixels)),
          canvas_(upload(exec, std::vector<std::int64_t>(loss.pixels.size()))),
          prices_(allocate<Real>(exec, loss.pixels.size())),
          parts_(allocate<double>(exec, 3)),
          pyramid_(exec, loss.columns, loss.rows),
          corners_(exec, loss.corners) {}

    void set_blur(double blur) override { form_ = loss_.form(blur); }

    void run(View<const Real> rise, View<Real> gradient, View<double> value) override {
      const CastKernel<Real> cast{
          {loss_.columns, loss_.rows, loss_.ior, loss_.pixels_per_rise, weight_, form_},
          rays_.view(),
          rise};
      const View<const CanvasPixel> pixels = pixels_.view();
      const View<double> parts = parts_.view();
      exec_.splat(cast.rays.size(), cast, canvas_.view());
      exec_.sum(pixels.size(),
                ResidualKernel{pixels, form_.waste, canvas_.view(), pyramid_.image()},
                parts.slice(0, 1));
      pyramid_.weigh(exec_, form_.far_weight, parts.slice(1, 1));
      exec_.for_each(pixels.size(),
                     PriceKernel<Real>{pixels, form_.waste, pyramid_.image(), prices_.view()});
      exec_.sum(cast.rays.size(), CastAdjointKernel<Real>{cast, prices_.view(), corners_.view()},
                parts.slice(2, 1));
      corners_.add_to(exec_, gradient);
      block_sum(exec_, parts, parts.size(), value);
    }

   private:
    Exec& exec_;
    const CausticLoss& loss_;
    double weight_;
    CausticForm form_;
    Buffer<Exec, Ray> rays_;
    Buffer<Exec, CanvasPixel> pixels_;
    Buffer<Exec, std::int64_t> canvas_;
    Buffer<Exec, Real> prices_;
    Buffer<Exec, double> parts_;
    Pyramid<Exec> pyramid_;
    CornerGradient<Exec, Real> corners_;
  };
};

}  // namespace bumpfit
