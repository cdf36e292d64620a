// The course of a run that places its own bumps.
#pragma once

#include "core/solver/run.hpp"

namespace bumpfit {

/// Three parts. Rounds add bumps under Adam. Exchanges each add some more, and then take away as
/// many of the least useful. A last stretch settles them. Needs options.growth.
Solution grow(const Problem& problem, Run& run, const SolverOptions& options);

}  // namespace bumpfit
