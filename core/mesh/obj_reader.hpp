#pragma once

#include <filesystem>

#include "core/mesh/mesh.hpp"

namespace bumpfit {

/// Reads a mesh or a point cloud. Anything malformed throws InputError with its line.
Mesh read_obj(const std::filesystem::path& file);

/// `file` is for messages.
Mesh parse_obj(std::string text, const std::filesystem::path& file);

}  // namespace bumpfit
