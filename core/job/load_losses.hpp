#pragma once

#include <span>

#include "core/job/job.hpp"
#include "core/job/target.hpp"

namespace bumpfit {

/// Sets the problem's losses, and its datum and height scale. Follows load_surface.
void load_losses(Job& job, std::span<const Target> targets, Notes& notes);

}  // namespace bumpfit
