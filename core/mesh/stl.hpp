// Binary STL, which holds floats.
#pragma once

#include <filesystem>

#include "core/mesh/mesh.hpp"
#include "core/support/output_file.hpp"

namespace bumpfit {

/// For a mesh of triangles.
void write_stl(const Mesh& mesh, OutputFile& out);

/// Corners at the same position become one vertex. Throws InputError.
Mesh read_stl(const std::filesystem::path& file);

}  // namespace bumpfit
