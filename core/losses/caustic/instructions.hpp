// What a workshop and a user must know of a lens or a mirror.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

/// `units` follows each length.
std::vector<Instruction> optical_instructions(const CausticScene& scene, double underside, Axis up,
                                              const std::string& units);

}  // namespace bumpfit
