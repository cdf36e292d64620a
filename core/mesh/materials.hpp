// Keeps an OBJ's material files in reach when its export lies in another folder.
#pragma once

#include <filesystem>

#include "core/mesh/mesh.hpp"
#include "core/support/errors.hpp"

namespace bumpfit {

/// Rewrites the `mtllib` lines of the mesh's source, read from `file`, for a copy in `folder`. A
/// name that is not found stays, with a remark.
void relink_materials(Mesh& mesh, const std::filesystem::path& file,
                      const std::filesystem::path& folder, Notes& notes);

}  // namespace bumpfit
