// A picture as linear light.
#pragma once

#include <filesystem>

#include "core/raster/raster.hpp"

namespace bumpfit {

/// Reads a PNG or JPEG as it is shown, decodes sRGB to luminance in [0, 1], and box-filters it to
/// `resolution` pixels on its longer side. `invert` flips the stored values first. What is
/// transparent is dark either way. Throws InputError.
Raster read_picture(const std::filesystem::path& file, std::size_t resolution, bool invert);

}  // namespace bumpfit
