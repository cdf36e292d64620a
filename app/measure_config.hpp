// The config of `init measure PHOTO...`.
#pragma once

#include "app/options.hpp"

namespace bumpfit {

/// Returns the keys, which start with a line end. `quoted` has each file's path as JSON. Throws
/// InputError.
std::string measure_config(const InitOptions& init, const std::vector<std::string>& files,
                           const std::vector<std::string>& quoted);

}  // namespace bumpfit
