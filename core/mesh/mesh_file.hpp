// Reading a mesh of any format.
#pragma once

#include <filesystem>
#include <optional>

#include "core/mesh/mesh.hpp"
#include "core/support/errors.hpp"

namespace bumpfit {

/// By its extension or, for a list of points, its header.
bool is_mesh_file(const std::filesystem::path& file);

/// An STL, a PLY, a list of points, or else an OBJ. Throws InputError.
Mesh read_mesh(const std::filesystem::path& file, Notes& notes,
               std::optional<char> decimal_mark = std::nullopt);

}  // namespace bumpfit
