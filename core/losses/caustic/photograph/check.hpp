// The independent scores of a photograph, through the best camera, and its panels.
#pragma once

#include "core/losses/caustic/trace.hpp"

namespace bumpfit {

LossCheck check_photograph(const Surface& top, const CausticScene& scene);
std::vector<Panel> panels_of_photograph(const LossCheck& check, const CausticScene& scene);

}  // namespace bumpfit
