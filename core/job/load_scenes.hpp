// The pictures of a config's losses, placed over its mesh or on their screens.
#pragma once

#include "core/job/job.hpp"
#include "core/scene/image_losses.hpp"

namespace bumpfit {

/// Needs the job's surface and scales.
LitSurface lit_surface(const Job& job);

/// These throw InputError.
CausticScene load_scene(const Job& job, std::size_t index, const CausticLossConfig& config,
                        const LitSurface& surface, Notes& notes);
ReliefScene load_scene(const Job& job, std::size_t index, const ReliefLossConfig& config,
                       const LitSurface& surface, Notes& notes);

}  // namespace bumpfit
