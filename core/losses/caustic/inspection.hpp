// Joins the independent checks of a caustic.
#pragma once

#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

/// `screen_key` names the entry's key that places the screen.
Inspection inspect_caustic(const LossContext& context,
                           const std::shared_ptr<const CausticScene>& scene,
                           const std::string& screen_key);

}  // namespace bumpfit
