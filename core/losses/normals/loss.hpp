// The normals loss: how far the facets' normals are from measured ones.
#pragma once

#include "core/geometry/corners.hpp"
#include "core/geometry/facet.hpp"
#include "core/losses/normals/normal_map.hpp"

namespace bumpfit {

/// A sample's pixel or a facet, whichever is larger. The mean of the measured normals on it is
/// compared with the normal of its mean slope, so that neither side is blurred more than the other.
struct NormalPatch {
  Index first, end;  ///< These are its facets, whose shares sum to 1.
  float x, y, z;
  float share;  ///< It holds the area, the mask's weight and the loss's scale.
};

/// Returns a patch's cost, the squared distance between the normals, and stores its gradient.
template <class T>
struct NormalsKernel {
  T weight;
  View<const NormalPatch> patches;
  View<const Facet> facets;
  View<const T> displacement;
  View<T> corners;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const NormalPatch patch = patches[i];
    Slope<T> s{0, 0};
    for (Index k = patch.first; k < patch.end; ++k) {
      const Facet facet = facets[k];
      const Slope<T> own = facet.slope(facet.displacements<T>(displacement));
      s = {s.x + facet.share * own.x, s.y + facet.share * own.y};
    }
    const T z = 1 / square_root(1 + s.x * s.x + s.y * s.y);
    const Slope<T> sideways{-s.x * z - patch.x, -s.y * z - patch.y};
    const T upward = z - patch.z;
    const T along = z * z * (upward - sideways.x * s.x - sideways.y * s.y);
    for (Index k = patch.first; k < patch.end; ++k) {
      const Facet facet = facets[k];
      const T scale = -2 * weight * patch.share * facet.share * z;
      const Slope<T> upstream{scale * (sideways.x + along * s.x),
                              scale * (sideways.y + along * s.y)};
      store_corners(corners, k, facet.pull_back(upstream, {0, 0, 0}));
    }
    return patch.share * (sideways.x * sideways.x + sideways.y * sideways.y + upward * upward);
  }
};

struct NormalsLoss final : Loss {
  static const LossType kType;

  std::vector<NormalPatch> patches;
  std::vector<Facet> facets;  ///< There are none if no normal lies over the surface.
  Groups corners;
  Point tilt;  ///< A plane of this slope suits the normals best.
  double slope_stiffness = 0;

  /// `spacing` is that of the mesh's vertices.
  NormalsLoss(const NormalMap& map, const MovingSurface& surface, double spacing);

  [[nodiscard]] Stiffness stiffness(LossForm) const override { return {0, slope_stiffness}; }

  template <class Exec, class Real>
  struct Operator {
    Exec& exec;
    const NormalsLoss& loss;
    double weight;
    Buffer<Exec, NormalPatch> patches = upload(exec, loss.patches);
    Buffer<Exec, Facet> facets = upload(exec, loss.facets);
    CornerGradient<Exec, Real> corners{exec, loss.corners};

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
      exec.sum(loss.patches.size(),
               NormalsKernel<Real>{Real(weight), patches.view(), facets.view(), displacement,
                                   corners.view()},
               value);
      corners.add_to(exec, gradient);
    }
  };
};

Inspection inspect_normals(const NormalMap& whole, double spacing);

}  // namespace bumpfit
