// The config of `init measure SCAN`.
#pragma once

#include "app/options.hpp"

namespace bumpfit {

/// Tells whether `init measure` was given heights, and not a photograph.
bool names_scan(const InitOptions& init);

/// Returns the keys, which start with a line end. `quoted` is the file's path as JSON. Throws
/// InputError.
std::string scan_config(const InitOptions& init, const std::filesystem::path& file,
                        const std::string& quoted);

}  // namespace bumpfit
