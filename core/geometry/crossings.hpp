// Where a mesh cuts itself.
#pragma once

#include <functional>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Calls `stop` with a point for each edge that passes through a face by more than `rounding`, in
/// a fixed order, until it returns true.
void find_crossings(const Mesh& mesh, double rounding,
                    const std::function<bool(const Vec3&)>& stop);

}  // namespace bumpfit
