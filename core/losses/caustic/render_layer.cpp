#include "core/losses/caustic/render_layer.hpp"

#include "core/losses/caustic/loss.hpp"

namespace bumpfit {

const FacetRays& rays_of_spots(const Loss& loss) {
  return std::get<SpotLoss>(dynamic_cast<const CausticLoss&>(loss).light).rays;
}

}  // namespace bumpfit
