// The stages of a run that places its own bumps.
#pragma once

#include "core/solve/run.hpp"

namespace bumpfit {

/// Grows a field in three parts. Rounds add bumps under Adam. Exchanges add more, and then remove
/// as many of the least useful. A final stage converges. The plan must have `growth`.
void grow(const Problem& problem, const Plan& plan, Run& run,
          const std::optional<Checkpoint>& resume_from);

}  // namespace bumpfit
