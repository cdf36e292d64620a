#pragma once

#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// About how many vertices refine() would add, on the high side.
double refinement_estimate(const Mesh& mesh, const std::vector<bool>& moving, double edge);

/// Halves the longest edges of the moving faces until none is longer than `edge`. Their neighbours
/// are cut to match, so a closed mesh stays closed. Old vertices keep their indices, and `moving`
/// is updated for the new faces.
void refine(Mesh& mesh, std::vector<bool>& moving, double edge);

}  // namespace bumpfit
