#pragma once

#include <filesystem>

#include "core/base/errors.hpp"
#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Rewrites the `mtllib` lines of the mesh's source, read from `file`, so that an export in
/// `folder` finds its material files. A name that is not found stays, with a remark.
void relink_materials(Mesh& mesh, const std::filesystem::path& file,
                      const std::filesystem::path& folder, Notes& notes);

}  // namespace bumpfit
