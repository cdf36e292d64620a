// What a workshop and a user must know of a lens or a mirror.
#pragma once

#include "core/losses/inspection.hpp"
#include "core/optics/bench.hpp"

namespace bumpfit {

/// `units` follows each length.
std::vector<Instruction> optical_instructions(const OpticalBench& bench, double underside, Axis up,
                                              const std::string& units);

}  // namespace bumpfit
