// The config that `init beam` works out from an LED and the patch that it is to light.
#pragma once

#include "app/options.hpp"

namespace bumpfit {

/// Returns the keys. `lamp_keys` are those of the light that follow its place and its size.
std::string beam_config(const InitOptions& given, const std::string& lamp_keys);

}  // namespace bumpfit
