// Bumps from a spreadsheet.
#pragma once

#include "core/design/spec.hpp"

namespace bumpfit {

/// Throws InputError.
std::vector<BumpSpec> read_centers(const std::filesystem::path& file,
                                   std::optional<char> decimal_mark);

}  // namespace bumpfit
