// The independent scores of a pattern of spots, and its panels.
#pragma once

#include "core/losses/caustic/trace.hpp"

namespace bumpfit {

LossCheck check_spots(const Surface& top, const CausticScene& scene);
std::vector<Panel> panels_of_spots(const LossCheck& check, const CausticScene& scene);

}  // namespace bumpfit
