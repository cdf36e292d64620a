// What the photographs of a config, taken together, say about a part's lenslets.
#pragma once

#include "core/losses/entry.hpp"

namespace bumpfit {

struct Evidence {
  bool is_gapless = false;
  double least_measured_radius = 0;  ///< Photographs at two distances settle every radius.
};

Evidence evidence_of(const LossContext& context);

}  // namespace bumpfit
