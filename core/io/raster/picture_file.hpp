#pragma once

#include <filesystem>

#include "core/geometry/picture.hpp"

namespace bumpfit {

/// Reads a PNG or a JPEG. Throws InputError.
Pixels read_picture(const std::filesystem::path& file);

}  // namespace bumpfit
