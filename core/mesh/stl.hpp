// STL files.
#pragma once

#include <filesystem>

#include "core/mesh/mesh.hpp"
#include "core/support/output_file.hpp"

namespace bumpfit {

/// Binary. Every face must be a triangle.
void write_stl(const Mesh& mesh, OutputFile& out);

/// Binary or ASCII. Corners at the same place become one vertex, in the order in which they first
/// appear. Throws InputError.
Mesh read_stl(const std::filesystem::path& file);

}  // namespace bumpfit
