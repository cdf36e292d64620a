// The units of length as files and configs spell them.
#pragma once

#include "core/base/units.hpp"

namespace bumpfit {

/// Returns the metres of a unit in any usual spelling, such as "um", "Microns" or "US survey foot".
std::optional<double> metres_in(std::string_view unit);

/// Returns the factor that turns lengths in one unit into another. It is exactly 1 between the two
/// kinds of foot, so that a map keeps its coordinates.
double unit_factor(double from_metres, double to_metres);

/// Returns the symbol of this unit, or else of the metric one that is nearest to it.
std::string_view nearest_symbol(double metres);

}  // namespace bumpfit
