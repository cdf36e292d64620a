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

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE std::array<T, kCurvatures> curvatures(View<const T> rise) const {
    std::array<T, kCurvatures> sums = {base[0], base[1], base[2]};
    const T first = rise[vertex[0]];
    for (int k = 1; k < kVertices; ++k) {
      const T step = rise[vertex[k]] - first;
      for (int c = 0; c < kCurvatures; ++c) sums[c] += weight[c][k - 1] * step;
    }
    return sums;
  }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE std::array<T, kVertices> pull_back(
      const std::array<T, kCurvatures>& upstream) const {
    std::array<T, kVertices> pulls{};
    for (int k = 1; k < kVertices; ++k) {
      for (int c = 0; c < kCurvatures; ++c) pulls[k] += upstream[c] * weight[c][k - 1];
      pulls[0] -= pulls[k];
    }
    return pulls;
  }
};

/// Returns an element's energy and stores the gradient at its six corners.
template <class Real>
struct BendKernel {
  View<const BendingElement> elements;
  View<const Real> rise;
  Real weight;
  View<Real> corner_gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const BendingElement e = elements[i];
    const auto [xx, xy, yy] = e.curvatures(rise);
    const auto pulls = e.pull_back<Real>({2 * weight * xx, 2 * weight * xy, 2 * weight * yy});
    for (std::size_t k = 0; k < pulls.size(); ++k)
      corner_gradient.set(i * pulls.size() + k, pulls[k]);
    return xx * xx + xy * xy + yy * yy;
  }
};

struct SmoothnessLoss {
  static constexpr std::string_view kType = "smoothness";

  struct Settings {
    [[nodiscard]] static SmoothnessLoss make(const Sheet& sheet);
  };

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

/// Elements whose curvatures are `scale` times h_xx, sqrt(2) h_xy and h_yy, away from the rim.
std::vector<BendingElement> inner_elements(std::span<const Point> points,
                                           std::span<const double> base,
                                           std::span<const Triangle> triangles, double scale);

/// The mean over the area of length^4 (h_xx^2 + 2 h_xy^2 + h_yy^2), where h = base + rise.
/// Second derivatives come from the kinks across each triangle's edges (Grinspun, Gingold,
/// Reisman and Zorin, 2006); the rim is free. Triangles that are edge-on take no part.
SmoothnessLoss make_smoothness_loss(std::span<const Point> points, std::span<const double> base,
                                    std::span<const Triangle> triangles, double length);

}  // namespace bumpfit
