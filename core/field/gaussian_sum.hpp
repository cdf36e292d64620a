// A sum of Gaussians in double and in SIMD. A large export spends most of its time on it.
#pragma once

#include <span>

#include "core/field/frame.hpp"

namespace bumpfit {

/// Adds the chosen bumps, as far as rho = reach, to the heights of at most kTileSize points.
void add_gaussians(std::span<const BumpFrame> frames, std::span<const Index> chosen, double reach,
                   std::span<const Point> points, std::span<double> heights);

}  // namespace bumpfit
