// The config that `init caustic` works out from the part, the workshop and the light.
#pragma once

#include "app/options.hpp"
#include "core/geometry/picture.hpp"

namespace bumpfit {

/// `schema` and `target` are written into the config as they are. Warns of a source that is too
/// wide.
std::string lens_config(const InitOptions& given, const Pixels& pixels, const std::string& schema,
                        const std::string& target);

}  // namespace bumpfit
