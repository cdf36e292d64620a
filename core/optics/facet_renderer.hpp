// Renders a surface by one ray from each facet, which keeps creases and foci sharp.
#pragma once

#include "core/base/host_executor.hpp"
#include "core/geometry/corners.hpp"
#include "core/optics/facet_rays.hpp"
#include "core/optics/ray_bundle.hpp"

namespace bumpfit {

/// A differentiable function from displacements to the light on a film. The host has a faster form
/// for floats.
template <class Exec, class Real>
class FacetRenderer {
 public:
  FacetRenderer(Exec& exec, const FacetRays& given)
      : exec_(exec),
        rays_(upload(exec, given.rays)),
        incidence_(upload(exec, given.incidence)),
        corners_(exec, given.corners) {}

  /// Adds to the light.
  void render(const TransportSetting& setting, View<const Real> displacement,
              View<std::int64_t> light) {
    exec_.splat(rays_.view().size(), kernel(setting, displacement), light);
  }

  /// Prepares a pull-back as render() does, and sends no light.
  void recall(View<const Real>) {}

  /// Follows one of these two. Adds to the gradient, and sets the rays' own cost.
  void pull_back(const TransportSetting& setting, const FilmGradient<Real>& pixel_gradient,
                 View<const Real> displacement, View<Real> gradient, View<double> cost) {
    exec_.sum(
        rays_.view().size(),
        CastAdjointKernel<Real>{kernel(setting, displacement), pixel_gradient, corners_.view()},
        cost);
    corners_.add_to(exec_, gradient);
  }

 private:
  CastKernel<Real> kernel(const TransportSetting& setting, View<const Real> displacement) {
    return {setting, rays_.view(), incidence_.view(), displacement};
  }

  Exec& exec_;
  Buffer<Exec, Ray> rays_;
  Buffer<Exec, Incidence<float>> incidence_;
  CornerGradient<Exec, Real> corners_;
};

template <>
class FacetRenderer<HostExecutor, float> : public BundledFacetRenderer {
 public:
  FacetRenderer(HostExecutor&, const FacetRays& given) : BundledFacetRenderer(given) {}
};

}  // namespace bumpfit
