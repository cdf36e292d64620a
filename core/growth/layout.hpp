// Even arrays of centers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/field/field.hpp"

namespace bumpfit {

/// Exactly `count` centers, for any layout but kAdaptive, inside `box` and over the points, which
/// lie about `spacing` apart. Each of `taken` keeps a place of the array free.
std::vector<Point> lay_out(Layout layout, std::size_t count, std::span<const Point> points,
                           double spacing, const Box& box, std::span<const Point> taken,
                           std::uint64_t seed);

}  // namespace bumpfit
