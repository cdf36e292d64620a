// From a scene and a surface to the data of a loss.
#pragma once

#include "core/loss/caustic_loss.hpp"
#include "core/loss/relief_loss.hpp"
#include "core/scene/scene.hpp"

namespace bumpfit {

/// The faces that the light meets, moving or not.
struct LitSurface {
  std::vector<Point> points;
  std::vector<double> heights;  ///< at rise 0
  std::vector<Index> movers;    ///< each point's place among the problem's, or Facet::kStill
  std::vector<Triangle> triangles;
  std::size_t moving_points = 0;
  double rise = 1;  ///< in the mesh's units
};

CausticLoss make_caustic_loss(const CausticScene& scene, const LitSurface& surface);

/// Has no facets if the picture lies beside the surface.
ReliefLoss make_relief_loss(const ReliefScene& scene, const LitSurface& surface);

}  // namespace bumpfit
