// From a job's `grow` and `optimizer` keys to what the solver does.
#pragma once

#include "core/job/job.hpp"
#include "core/solver/solver.hpp"

namespace bumpfit {

/// Checks `grow`, settles its defaults and the optimizer's, and adds a layout's centers to the
/// config's bumps. Needs the surface and the losses. Throws InputError.
void settle_plan(Job& job, Purpose purpose, Notes& notes);

SolverOptions solver_options(const Job& job);

}  // namespace bumpfit
