// A user's profile as a sum of Gaussians about the same center.
#pragma once

#include <vector>

#include "core/field/field.hpp"

namespace bumpfit {

struct Component {
  double weight;
  double sigma;  ///< It is in the unit of a frame, where the table ends at 1.
};

/// Returns Gaussians, the widest first, whose sum meets a summed table to a few millionths of its
/// peak. It is empty for any other shape, and if no short sum does. Profiles that fall steadily
/// into a tail have one, even with a cusp at the tip.
std::vector<Component> mixture_for(const FieldShape& shape);

}  // namespace bumpfit
