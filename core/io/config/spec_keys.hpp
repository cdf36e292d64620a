// The keys of a config. Each loss declares those of its own entry.
#pragma once

#include "core/base/keys.hpp"
#include "core/setup/spec.hpp"

namespace bumpfit {

/// It leaves "losses" and "bumps" unwritten, since they are written an item at a time.
void spec_keys(Keys& keys, Spec& spec);
void bump_keys(Keys& keys, BumpSpec& bump);

}  // namespace bumpfit
