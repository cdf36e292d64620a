// Reads and places the pictures of a job's image losses. All throw InputError.
#pragma once

#include "core/job/job.hpp"
#include "core/scene/image_losses.hpp"

namespace bumpfit {

/// Needs the surface and the scales.
LitSurface lit_surface(const Job& job);

/// `index` is the loss's.
CausticScene load_scene(const Job& job, std::size_t index, const CausticLossConfig& config,
                        const LitSurface& surface, Notes& notes);
ReliefScene load_scene(const Job& job, std::size_t index, const ReliefLossConfig& config,
                       const LitSurface& surface, Notes& notes);

/// No screen may lie at or below `highest`.
void check_screens(const Job& job, double highest);

}  // namespace bumpfit
