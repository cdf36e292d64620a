// Whether a field arrives on its part whole, which no loss sees.
#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

/// `heights` has the field's own height at each of the problem's points, before a wrap settles it.
/// Pushes failures and advice. Throws InputError for heights that a wrap cannot carry.
void review_part(const Design& design, const Field& field, std::span<const double> heights,
                 Notes& notes);

}  // namespace bumpfit
