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

struct PatchFacet {
  Facet facet;

  [[nodiscard]] const auto& vertices() const { return facet.corner; }
};

/// Returns a patch's cost, which is the squared distance between the normals, and stores its
/// gradient.
template <class T>
struct NormalsKernel {
  T weight;
  View<const NormalPatch> patches;
  View<const PatchFacet> facets;
  View<const T> displacement;
  View<T> corners;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const NormalPatch patch = patches[i];
    Slope<T> s{0, 0};
    for (Index k = patch.first; k < patch.end; ++k) {
      const Facet facet = facets[k].facet;
      const Slope<T> own = facet.slope(facet.displacements<T>(displacement));
      s = {s.x + facet.share * own.x, s.y + facet.share * own.y};
    }
    const T z = 1 / square_root(1 + s.x * s.x + s.y * s.y);
    const Slope<T> sideways{-s.x * z - patch.x, -s.y * z - patch.y};
    const T upward = z - patch.z;
    const T along = z * z * (upward - sideways.x * s.x - sideways.y * s.y);
    for (Index k = patch.first; k < patch.end; ++k) {
      const Facet facet = facets[k].facet;
      const T scale = -2 * weight * patch.share * facet.share * z;
      const Slope<T> upstream{scale * (sideways.x + along * s.x),
                              scale * (sideways.y + along * s.y)};
      store_corners(corners, k, facet.pull_back(upstream, {0, 0, 0}));
    }
    return patch.share * (sideways.x * sideways.x + sideways.y * sideways.y + upward * upward);
  }
};

class NormalsLoss final : public Loss {
 public:
  static const LossType kType;

  /// `spacing` is that of the mesh's vertices.
  NormalsLoss(const NormalMap& map, const MovingSurface& surface, double spacing);

  /// Returns whether any normal lies over the surface.
  [[nodiscard]] bool sees_surface() const { return !facets_.empty(); }
  [[nodiscard]] Stiffness stiffness(LossForm) const override { return {0, slope_stiffness_}; }
  [[nodiscard]] Hints hints() const {
    return {.tilt = tilt_, .keeps_mean = true, .facets = static_cast<double>(facets_.size())};
  }

  template <class Exec, class Real>
  class Operator final : public LossOperator<Real> {
   public:
    Operator(Exec& exec, const NormalsLoss& loss, double weight)
        : exec_(exec),
          weight_(static_cast<Real>(weight)),
          patches_(upload(exec, loss.patches_)),
          facets_(upload(exec, loss.facets_)),
          corners_(exec, loss.corners_) {}

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
      exec_.sum(patches_.view().size(),
                NormalsKernel<Real>{weight_, patches_.view(), facets_.view(), displacement,
                                    corners_.view()},
                value);
      corners_.add_to(exec_, gradient);
    }

   private:
    Exec& exec_;
    Real weight_;
    Buffer<Exec, NormalPatch> patches_;
    Buffer<Exec, PatchFacet> facets_;
    CornerGradient<Exec, Real> corners_;
  };

 private:
  void make_patches(const NormalMap& map, const MovingSurface& surface, double spacing);

  Point tilt_;
  std::vector<NormalPatch> patches_;
  std::vector<PatchFacet> facets_;
  Groups corners_;
  double slope_stiffness_ = 0;
};

Inspection inspect_normals(const NormalMap& whole, double spacing);

}  // namespace bumpfit
