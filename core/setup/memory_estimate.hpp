// The memory that a job will take, counted before anything large is made.
#pragma once

#include "core/setup/design.hpp"

namespace bumpfit {

/// `size` is that of the mesh's plane. Throws std::runtime_error, which names the key that costs
/// the most, if the job would not fit.
void require_room(const Spec& spec, Purpose purpose, double vertices, Point size);

}  // namespace bumpfit
