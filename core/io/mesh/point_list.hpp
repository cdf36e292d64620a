// Reads a table of text that has a point in each row.
#pragma once

#include <filesystem>
#include <optional>

#include "core/base/errors.hpp"
#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Tells by the file's extension, its header, or its three columns that run as a scan does.
bool is_point_list(const std::filesystem::path& file);

/// The mesh has the units that the header states, unless `units` gives them. Throws InputError.
Mesh read_point_list(const std::filesystem::path& file, Notes& notes,
                     std::optional<char> decimal_mark,
                     const std::optional<StatedUnits>& units = {});

}  // namespace bumpfit
