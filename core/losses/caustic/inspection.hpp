// The independent scores of each kind of caustic, their panels, and the inspection that joins them.
#pragma once

#include "core/losses/caustic/trace.hpp"

namespace bumpfit {

/// The scene of a check must come from with_entrance().
LossCheck check_picture(const Surface& top, const CausticScene& scene);
LossCheck check_spots(const Surface& top, const CausticScene& scene);
LossCheck check_photograph(const Surface& top, const CausticScene& scene);
std::vector<Panel> panels_of_picture(const LossCheck& check, const CausticScene& scene);
std::vector<Panel> panels_of_spots(const LossCheck& check, const CausticScene& scene);
std::vector<Panel> panels_of_photograph(const LossCheck& check, const CausticScene& scene);
std::vector<Panel> panels_of_patch(const LossCheck& check, const CausticScene& scene);
/// The check must have colours.
std::vector<Panel> panels_in_colour(const LossCheck& check, const CausticScene& scene);

/// Scores the light that passes around the part, unless there is next to none, and adds it to a
/// lens's fine image.
void add_bypass(const Surface& top, const CausticScene& scene, LossCheck& check);

/// `screen_key` names the entry's key that places the screen.
Inspection inspect_caustic(const LossContext& context,
                           const std::shared_ptr<const CausticScene>& scene,
                           const std::string& screen_key);

}  // namespace bumpfit
