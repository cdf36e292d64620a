// Finds the bumps that would be missed least.
#pragma once

#include "core/growth/sensitivity.hpp"

namespace bumpfit {

/// Returns `count` of the candidates. They are chosen in rounds; no two of a round
/// overlap much, since each may be useless only while the other is there.
/// `worths` is empty, or says how much each bump lowers the objective.
std::vector<Index> least_useful(const Sensitivity& sensitivity, const Field& field,
                                std::vector<Index> candidates, std::size_t count,
                                std::span<const double> worths = {});

}  // namespace bumpfit
