// Which faces can be seen from outside: from above, or from all round an axis.
#pragma once

#include <vector>

#include "core/geometry/cylinder.hpp"

namespace bumpfit {

/// A coarse face that is partly covered may yet be refined into faces that are not.
enum class Cover { kWholly, kAtAMiddle };

/// Unmarks the faces that something covers, as seen along `up`.
void drop_covered(const Mesh& mesh, Axis up, Cover cover, std::vector<bool>& faces);

/// Returns whether an open mesh has more than one side along `up`, or walls that hang below it.
bool has_underside(const Mesh& mesh, Axis up);

/// Returns whether the marked faces leave their best plane by more than 2% of their size.
bool is_curved(const Mesh& mesh, const std::vector<bool>& faces, Axis up);

/// Returns the part of a face's area normal that points away from the axis.
double outward_area(const Mesh& mesh, std::size_t face, const Cylinder& cylinder);

/// Returns 1 if the faces of a wall round this axis are wound to face outward, and else -1.
double wall_sign(const Mesh& mesh, const Cylinder& cylinder);

/// Marks the faces that look away from the axis, but for those of a handle or another appendage.
std::vector<bool> outer_wall(const Mesh& mesh, const Cylinder& cylinder);

}  // namespace bumpfit
