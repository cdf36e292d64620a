// The one verdict on a finished part, which decides whether a run has failed.
#pragma once

#include "core/inspect/verify.hpp"

namespace bumpfit {

/// Adds a failure for each way in which the part is not what the design asked: a broken limit, a
/// wall that is too thin, a shape that cannot exist, or a target that is plainly missed. `heights`
/// are the field's, and are measured from the part if they are empty. Returns the part's scores if
/// the design needs a check or is being verified.
std::optional<Verification> judge(const Design& design, const Mesh& finished,
                                  std::span<const Point> centers, std::vector<double> heights,
                                  Notes& notes);

}  // namespace bumpfit
