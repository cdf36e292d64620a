// The stages of a run that places its own bumps.
#pragma once

#include "core/design/run.hpp"

namespace bumpfit {

/// Three parts. Rounds add bumps under Adam. Exchanges each add some more, and then take away as
/// many of the least useful. A last stage settles them. Needs plan.growth.
Solution grow(const Problem& problem, const Plan& plan, Run& run,
              const std::optional<Checkpoint>& resume_from);

}  // namespace bumpfit
