// Places centers without a gradient: on an even array, or on the sites that a loss names.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/field/bump.hpp"
#include "core/field/field.hpp"

namespace bumpfit {

/// Returns exactly `count` centers, in any layout but kAdaptive, in `box` and over the points,
/// which lie about `spacing` apart. Each of `taken` keeps a place of the array free.
std::vector<Point> lay_out(Layout layout, std::size_t count, std::span<const Point> points,
                           double spacing, const Box& box, std::span<const Point> taken,
                           std::uint64_t seed);

/// Pairs lenslets with sites, the nearest pairs first, and puts each on its site. All that move get
/// their size in `start` back, since one that has been buried gets no gradient.
std::vector<Bump> assigned_to_sites(std::vector<Bump> lenslets, std::span<const Bump> start,
                                    std::span<const Point> sites, const BumpRules& rules);

}  // namespace bumpfit
