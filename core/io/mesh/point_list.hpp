// Reads a table of text that has a point in each row.
#pragma once

#include <filesystem>
#include <optional>

#include "core/base/errors.hpp"
#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Tells by the file's extension and its header.
bool is_point_list(const std::filesystem::path& file);

/// Throws InputError.
Mesh read_point_list(const std::filesystem::path& file, Notes& notes,
                     std::optional<char> decimal_mark);

}  // namespace bumpfit
