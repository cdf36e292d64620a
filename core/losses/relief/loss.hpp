// The relief loss: how far the shading of a matte surface is from a picture.
#pragma once

#include "core/geometry/corners.hpp"
#include "core/geometry/facet.hpp"
#include "core/losses/placed_picture.hpp"

namespace bumpfit {

struct ReliefScene {
  PlacedPicture target;  ///< Its values run from 0 to 1.
  Vec3 light{};          ///< This unit vector points to the light, in plane x, plane y and height.
  Range brightness{};    ///< The target's 0 and 1 stand for these.
  double sway = 0;       ///< This is in radians.
};

struct ShadedFacet {
  Facet facet;  ///< Its share counts the area under the picture.
  float target;

  [[nodiscard]] const auto& vertices() const { return facet.corner; }
};

template <class T>
struct ReliefLight {
  T x, y, z;   ///< This unit vector points to the light.
  T contrast;  ///< This is 1 over the width of the range of brightness.
  T sway;      ///< The light may turn about the vertical by this many radians.
};

/// Returns a facet's cost and stores its gradient.
template <class T>
struct ShadeKernel {
  ReliefLight<T> light;
  T weight;
  View<const ShadedFacet> facets;
  View<const T> displacement;
  View<T> corners;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const ShadedFacet shaded = facets[i];
    const Slope<T> s = shaded.facet.slope(shaded.facet.displacements<T>(displacement));
    const T inverse = 1 / square_root(1 + s.x * s.x + s.y * s.y);
    const T lit = (light.z - light.x * s.x - light.y * s.y) * inverse;
    // It is not normalised, or a cliff along the light would cost little more than a slope.
    const T swayed = light.sway * (light.y * s.x - light.x * s.y);
    // Nor may a facet tip past the light, where a cliff is as bright as a gentle slope.
    const T tipped =
        light.sway *
        max_of(-(light.x * s.x + light.y * s.y) - (1 - light.z * light.z) / light.z, T(0));
    // A facet that faces away is only as dark as black, but the loss goes on to turn it back.
    const T error = lit < 0 && shaded.target <= 0 ? T(0) : lit - shaded.target;
    const T scale = shaded.facet.share * light.contrast * light.contrast;
    const T by_lit = 2 * weight * scale * error * inverse;
    const T by_sway = 2 * weight * scale * swayed * light.sway;
    const T by_tip = 2 * weight * scale * tipped * light.sway;
    const Slope<T> upstream{
        by_sway * light.y - by_tip * light.x - by_lit * (light.x + lit * inverse * s.x),
        -by_sway * light.x - by_tip * light.y - by_lit * (light.y + lit * inverse * s.y)};
    store_corners(corners, i, shaded.facet.pull_back(upstream, {0, 0, 0}));
    return scale * (error * error + swayed * swayed + tipped * tipped);
  }
};

struct ReliefLoss final : Loss {
  static const LossType kType;

  std::vector<ShadedFacet> facets;  ///< There are none if the picture lies beside the surface.
  Groups corners;
  ReliefLight<double> light{};
  double displacement_height = 1;  ///< It is in the mesh's units.

  ReliefLoss(const ReliefScene& setup, const MovingSurface& surface);

  [[nodiscard]] Stiffness stiffness(LossForm) const override {
    // A light from straight above sees slopes only to second order.
    const double sideways = max_of(light.x * light.x + light.y * light.y, 0.05);
    return {0, sideways / 2 * light.contrast * light.contrast * displacement_height *
                   displacement_height};
  }

  template <class Exec, class Real>
  struct Operator {
    Exec& exec;
    const ReliefLoss& loss;
    double weight;
    Buffer<Exec, ShadedFacet> facets = upload(exec, loss.facets);
    CornerGradient<Exec, Real> corners{exec, loss.corners};

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
      const auto [x, y, z, contrast, sway] = loss.light;
      exec.sum(loss.facets.size(),
               ShadeKernel<Real>{{Real(x), Real(y), Real(z), Real(contrast), Real(sway)},
                                 Real(weight),
                                 facets.view(),
                                 displacement,
                                 corners.view()},
               value);
      corners.add_to(exec, gradient);
    }
  };
};

Inspection inspect_relief(ReliefScene given);

}  // namespace bumpfit
