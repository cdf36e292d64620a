#pragma once

#include <filesystem>

#include "core/base/errors.hpp"
#include "core/geometry/mesh.hpp"
#include "core/io/files/output_file.hpp"

namespace bumpfit {

/// Reads ASCII, or binary in either byte order, with the vertices' colours, normals and texture
/// coordinates. Throws InputError.
Mesh read_ply(const std::filesystem::path& file, Notes& notes);

/// Writes binary, with positions as doubles. Colours come from the mesh's OBJ source, so it must
/// not have been refined since it was read.
void write_ply(const Mesh& mesh, OutputFile& out);

}  // namespace bumpfit
