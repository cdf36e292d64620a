#pragma once

#include <filesystem>
#include <optional>

#include "core/base/errors.hpp"
#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// The extension decides or, for a list of points, the header.
bool is_mesh_file(const std::filesystem::path& file);

/// Reads an STL, a PLY, a list of points, or else an OBJ. Throws InputError.
Mesh read_mesh(const std::filesystem::path& file, Notes& notes,
               std::optional<char> decimal_mark = std::nullopt);

}  // namespace bumpfit
