#pragma once

#include <span>

#include "core/job/job.hpp"
#include "core/job/target.hpp"

namespace bumpfit {

/// Reads or makes the mesh, finds its axis and its moving part, and refines it. Sets job.mesh,
/// job.surface and the problem's points and lengths, and writes the choices into job.config.
void load_surface(Job& job, std::span<const Target> targets, Purpose purpose, Notes& notes);

/// Once the losses are loaded. See Surface::is_deferred.
void release_grid(Job& job);
void restore_grid(Job& job);

}  // namespace bumpfit
