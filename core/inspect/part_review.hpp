// Whether a field arrives on its part whole, which no loss sees.
#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

/// `heights` has the field's own height at each of the problem's points, before a wrap settles it.
/// Pushes failures and advice. Throws InputError for heights that a wrap cannot carry.
void review_part(const Design& design, const Field& field, std::span<const double> heights,
                 Notes& notes);

/// This is the part of that review which concerns a wrap's chart, seams and fade.
void review_wrap(const Design& design, std::span<const double> heights, Notes& notes);

/// A fault gets a warning once it touches this share of the shape.
inline constexpr double kNoticeableShare = 0.05;
/// Lengths may be off by this factor without one. A slope of 30 degrees does that.
inline constexpr double kNoticeableDistortion = 1.15;

/// Returns how much of the field's shape each triangle of points has, from 0 and summing to 1. A
/// level field has none.
std::vector<double> triangle_weights(const Design& design, std::span<const double> heights,
                                     std::span<const Triangle> triangles);

}  // namespace bumpfit
