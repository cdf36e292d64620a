// The smoothness loss: the bending energy of a thin plate, summed over the mesh's triangles.
#pragma once

#include "core/geometry/corners.hpp"
#include "core/losses/bending.hpp"
#include "core/losses/entry.hpp"

namespace bumpfit {

/// Returns an element's energy and stores the gradient at its six corners.
template <class Real>
struct BendKernel {
  View<const BendingElement> elements;
  View<const Real> displacement;
  Real weight;
  View<Real> corner_gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const BendingElement e = elements[i];
    const auto [xx, xy, yy] = e.curvatures(displacement);
    const auto by_corner = e.pull_back<Real>({2 * weight * xx, 2 * weight * xy, 2 * weight * yy});
    for (std::size_t k = 0; k < by_corner.size(); ++k)
      corner_gradient.set(i * by_corner.size() + k, by_corner[k]);
    return xx * xx + xy * xy + yy * yy;
  }
};

/// It is the mean over the area of length^4 (h_xx^2 + 2 h_xy^2 + h_yy^2), where h = base +
/// displacement.
struct SmoothnessLoss final : Loss {
  static const LossType kType;

  std::vector<BendingElement> elements;
  Groups corners;
  double length;

  SmoothnessLoss(std::span<const Point> points, std::span<const double> base,
                 std::span<const Triangle> triangles, double unit_length);

  [[nodiscard]] Stiffness stiffness(LossForm) const override {
    return {0, 0, length * length * length * length};
  }

  template <class Exec, class Real>
  class Operator final : public LossOperator<Real> {
   public:
    Operator(Exec& exec, const SmoothnessLoss& loss, double weight)
        : exec_(exec),
          weight_(static_cast<Real>(weight)),
          elements_(upload(exec, loss.elements)),
          corner_gradient_(exec, loss.corners) {}

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
      exec_.sum(elements_.view().size(),
                BendKernel<Real>{elements_.view(), displacement, weight_, corner_gradient_.view()},
                value);
      corner_gradient_.add_to(exec_, gradient);
    }

   private:
    Exec& exec_;
    Real weight_;
    Buffer<Exec, BendingElement> elements_;
    CornerGradient<Exec, Real> corner_gradient_;
  };
};

}  // namespace bumpfit
