#pragma once

#include <filesystem>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// Reads a mesh or a point cloud. Anything malformed throws InputError with its line.
Mesh read_obj(const std::filesystem::path& file);

}  // namespace bumpfit
