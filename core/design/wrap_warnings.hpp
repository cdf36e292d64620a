// Warnings of what a wrap does to a field and to its part.
#pragma once

#include "core/design/design.hpp"

namespace bumpfit {

/// The heights are the field's own, before they fade and meet at the seams.
void warn_of_settling(const Design& design, std::span<const double> heights, Notes& notes);

/// The heights are those that the part takes.
void warn_of_wrap(const Design& design, std::span<const double> heights, Notes& notes);

}  // namespace bumpfit
