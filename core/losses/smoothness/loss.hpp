// The smoothness loss: the bending energy of a thin plate, summed over the mesh's triangles.
#pragma once

#include "core/geometry/corners.hpp"
#include "core/geometry/facet.hpp"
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
    store_corners(corner_gradient, i,
                  e.pull_back<Real>({2 * weight * xx, 2 * weight * xy, 2 * weight * yy}));
    return xx * xx + xy * xy + yy * yy;
  }
};

/// It is the area's mean of length^4 (h_xx^2 + 2 h_xy^2 + h_yy^2), with h = base + displacement.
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
  struct Operator {
    Exec& exec;
    const SmoothnessLoss& loss;
    double weight;
    Buffer<Exec, BendingElement> elements = upload(exec, loss.elements);
    CornerGradient<Exec, Real> corners{exec, loss.corners};

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
      exec.sum(loss.elements.size(),
               BendKernel<Real>{elements.view(), displacement, Real(weight), corners.view()},
               value);
      corners.add_to(exec, gradient);
    }
  };
};

}  // namespace bumpfit
