// The flaws that exporters leave in a solid: cracks, and faces that are doubled or missing.
#pragma once

#include <optional>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Returns the length of the bounding box's diagonal.
double diagonal_of(const Mesh& mesh);

/// Moves each vertex of an open edge onto an earlier one within `distance`, which by default is a
/// ten-thousandth of the diagonal. Returns how many moved.
std::size_t weld_cracks(Mesh& mesh, std::optional<double> distance = std::nullopt);

/// Returns whether the mesh bounds a solid, though it may have cracks and lack or repeat a few
/// faces.
bool is_closed(const Mesh& mesh);

/// Returns the triangles of a closed mesh that has flaws, without those flaws. For any other mesh
/// it returns nothing.
std::optional<Mesh> mended(const Mesh& mesh);

}  // namespace bumpfit
