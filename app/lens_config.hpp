// The configs that `init caustic` and `init mirror` work out from the part, the workshop and the
// light.
#pragma once

#include "app/options.hpp"
#include "core/geometry/picture.hpp"

namespace bumpfit {

/// These return the keys, with `target` as it is. `lamp_keys` are those of a lamp that follow its
/// place and its size. They warn of a source that is too wide.
std::string lens_config(const InitOptions& given, const Pixels& pixels, const std::string& target,
                        const std::string& lamp_keys);
std::string mirror_config(const InitOptions& given, const Pixels& pixels, const std::string& target,
                          const std::string& lamp_keys);

}  // namespace bumpfit
