// Which cap shows at each point.
#pragma once

#include <span>
#include <vector>

#include "core/field/field.hpp"

namespace bumpfit {

/// Returns, for each point, the cap that moves it farthest in a direction that the reduction keeps,
/// or the number of caps where none does. The points are given as to exact_heights().
std::vector<Index> top_caps(const FieldModel& model, std::span<const Bump> caps,
                            std::span<const Point> points);

}  // namespace bumpfit
