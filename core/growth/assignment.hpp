// Brings lenslets to the spots that the gradient has left dark.
#pragma once

#include <span>
#include <vector>

#include "core/field/bump.hpp"

namespace bumpfit {

/// Pairs lenslets with sites, the nearest pairs first, and puts each on its site. All that move get
/// their size in `start` back, since one that has been buried gets no gradient.
std::vector<Bump> assigned_to_sites(std::vector<Bump> lenslets, std::span<const Bump> start,
                                    std::span<const Point> sites, const BumpRules& rules);

}  // namespace bumpfit
