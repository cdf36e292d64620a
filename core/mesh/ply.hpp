// PLY files.
#pragma once

#include <filesystem>

#include "core/mesh/mesh.hpp"
#include "core/support/errors.hpp"
#include "core/support/output_file.hpp"

namespace bumpfit {

/// ASCII, or binary in either byte order, with its vertices' colours, normals and texture
/// coordinates. Throws InputError.
Mesh read_ply(const std::filesystem::path& file, Notes& notes);

/// Binary, with positions in double, and the colours of the OBJ that the mesh was read from.
void write_ply(const Mesh& mesh, OutputFile& out);

}  // namespace bumpfit
