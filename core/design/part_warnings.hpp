// What a field does to the part in three dimensions, which no loss sees.
#pragma once

#include "core/design/design.hpp"

namespace bumpfit {

/// `heights` has the settled height at each of the problem's points.
void warn_of_part(const Design& design, std::span<const double> heights, Notes& notes);

}  // namespace bumpfit
