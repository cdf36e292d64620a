// The size and the units that an instrument writes above a matrix of heights.
#pragma once

#include <filesystem>
#include <string_view>

#include "core/geometry/raster.hpp"

namespace bumpfit {

/// Gives the raster what these lines state in Gwyddion's words. Throws UnsettledError if they seem
/// to state a size in other words, and the config needs one.
void read_text_header(std::string_view lines, const std::filesystem::path& file,
                      const RasterOptions& options, Raster& raster);

}  // namespace bumpfit
