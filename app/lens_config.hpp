// The config that `init caustic` works out from the part, the workshop and the light.
#pragma once

#include "app/options.hpp"
#include "core/geometry/picture.hpp"

namespace bumpfit {

/// Returns the keys, with `target` as it is. Warns of a source that is too wide.
std::string lens_config(const InitOptions& given, const Pixels& pixels, const std::string& target);

}  // namespace bumpfit
