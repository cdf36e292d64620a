// What a wrap does to a field: its chart, its seams and its fade.
#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

/// The heights are the field's own, before they fade and meet at the seams. Throws InputError.
void review_wrap(const Design& design, std::span<const double> heights, Notes& notes);

}  // namespace bumpfit
