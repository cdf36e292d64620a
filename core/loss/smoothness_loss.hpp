// The smoothness loss: the bending energy of a thin plate, summed over the mesh's triangles.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "core/loss/corners.hpp"
#include "core/loss/loss_stage.hpp"
#include "core/math/geometry.hpp"

namespace bumpfit {

/// A triangle and the far corners of its three neighbours. Its three curvatures (xx, xy and yy,
/// scaled so that their squares sum to its energy) are linear in those six heights.
struct BendingElement {
  static constexpr int kVertices = 6;
  static constexpr int kCurvatures = 3;

  std::array<Index, kVertices> vertex;
  std::array<float, kCurvatures> base;  ///< of the surface at rise 0
  /// Of rise[vertex[k + 1]] - rise[vertex[0]].
  std::array<std::array<float, kVertices - 1>, kCurvatures> weight;
};

/// Returns an element's energy and stores the gradient at its six corners.
template <class Real>
struct BendKernel {
  View<const BendingElement> elements;
  View<const Real> rise;
  Real weight;
  View<Real> corner_gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    constexpr int kOthers = BendingElement::kVertices - 1;
    const BendingElement e = elements[i];
    Real xx = e.base[0];
    Real xy = e.base[1];
    Real yy = e.base[2];
    const Real first = rise[e.vertex[0]];
    for (int k = 0; k < kOthers; ++k) {
      const Real step = rise[e.vertex[k + 1]] - first;
      xx += e.weight[0][k] * step;
      xy += e.weight[1][k] * step;
      yy += e.weight[2][k] * step;
    }
    Real balance = 0;
    for (int k = 0; k < kOthers; ++k) {
      const Real pull =
          2 * weight * (xx * e.weight[0][k] + xy * e.weight[1][k] + yy * e.weight[2][k]);
      corner_gradient.set(i * BendingElement::kVertices + k + 1, pull);
      balance -= pull;
    }
    corner_gradient.set(i * BendingElement::kVertices, balance);
    return xx * xx + xy * xy + yy * yy;
  }
};

struct SmoothnessLoss {
  static constexpr std::string_view kType = "smoothness";

  std::vector<BendingElement> elements;
  Groups corners;  ///< element * 6 + k
  double length = 1;

  [[nodiscard]] Stiffness stiffness(double) const {
    return {0, 0, length * length * length * length};
  }

  template <class Exec, class Real>
  class Stage final : public LossStage<Real> {
   public:
    Stage(Exec& exec, const SmoothnessLoss& loss, double weight)
        : exec_(exec),
          weight_(static_cast<Real>(weight)),
          elements_(upload(exec, loss.elements)),
          corner_gradient_(exec, loss.corners) {}

    void run(View<const Real> rise, View<Real> gradient, View<double> value) override {
      exec_.sum(elements_.view().size(),
                BendKernel<Real>{elements_.view(), rise, weight_, corner_gradient_.view()}, value);
      corner_gradient_.add_to(exec_, gradient);
    }

   private:
    Exec& exec_;
    Real weight_;
    Buffer<Exec, BendingElement> elements_;
    CornerGradient<Exec, Real> corner_gradient_;
  };
};

/// The mean over the area of length^4 (h_xx^2 + 2 h_xy^2 + h_yy^2), where h = base + rise.
/// Second derivatives come from the kinks across each triangle's edges (Grinspun, Gingold,
/// Reisman and Zorin, 2006); the rim is free. Triangles that are edge-on take no part.
SmoothnessLoss make_smoothness_loss(std::span<const Point> points, std::span<const double> base,
                                    std::span<const std::array<Index, 3>> triangles, double length);

}  // namespace bumpfit
