// Bumps from a spreadsheet.
#pragma once

#include "core/config/config.hpp"

namespace bumpfit {

/// Throws InputError.
std::vector<BumpConfig> read_centers(const std::filesystem::path& file,
                                     std::optional<char> decimal_mark);

}  // namespace bumpfit
