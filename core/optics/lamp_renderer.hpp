// Renders a lens over a near lamp by rays from all over that lamp, whose blur is no convolution.
#pragma once

#include "core/optics/lamp_rays.hpp"

namespace bumpfit {

/// A differentiable function from displacements to the light on the films.
template <class Exec, class Real>
class LampRenderer {
 public:
  LampRenderer(Exec& exec, const LampRays& given)
      : exec_(exec),
        setting_(given.setting),
        nodes_(exec, given.nodes),
        rays_(exec, given.rays),
        heights_(allocate<double>(exec, given.nodes.size())),
        by_height_(upload(exec, std::vector<std::int64_t>(given.nodes.size()))),
        landings_(allocate<LampLanding>(exec, given.rays.size())),
        corners_(exec, given.corners) {}

  /// Adds to the light, in units of SplinePatch::kUnit, and sets the rays' own cost.
  void render(View<const Real> displacement, View<std::int64_t> light, View<double> cost) {
    const std::size_t count = rays_.view().size();
    exec_.for_each(nodes_.view().size(),
                   TopNodeKernel<Real>{nodes_.view(), displacement, heights_.view()});
    exec_.sum(count, LampLandKernel{path(), landings_.view()}, cost);
    exec_.splat(count, LampSplatKernel{path(), landings_.view()}, light);
  }

  /// Follows render(). Adds `weight` times the gradient of that cost, and of one with `by_light`.
  void pull_back(double weight, View<const double> by_light, View<Real> gradient) {
    exec_.splat(rays_.view().size(), LampAdjointKernel{path(), landings_.view(), by_light},
                by_height_.view());
    exec_.for_each(
        nodes_.view().size(),
        TopNodeAdjointKernel<Real>{nodes_.view(), by_height_.view(), weight, corners_.view()});
    corners_.add_to(exec_, gradient);
  }

 private:
  LampPath path() { return {setting_, rays_.view(), heights_.view()}; }

  Exec& exec_;
  LampSetting setting_;
  Mirror<Exec, TopNode> nodes_;
  Mirror<Exec, LampRay> rays_;
  Buffer<Exec, double> heights_;
  Buffer<Exec, std::int64_t> by_height_;
  Buffer<Exec, LampLanding> landings_;
  CornerGradient<Exec, Real> corners_;
};

}  // namespace bumpfit
