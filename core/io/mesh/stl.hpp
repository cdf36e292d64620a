#pragma once

#include <filesystem>

#include "core/geometry/mesh.hpp"
#include "core/io/files/output_file.hpp"

namespace bumpfit {

/// Writes binary. Every face must be a triangle.
void write_stl(const Mesh& mesh, OutputFile& out);

/// Reads binary or ASCII. Corners at the same place become one vertex, in the order in which they
/// first appear. Throws InputError.
Mesh read_stl(const std::filesystem::path& file);

}  // namespace bumpfit
