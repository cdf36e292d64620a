// Finds the bumps that would be missed least.
#pragma once

#include "core/growth/sensitivity.hpp"

namespace bumpfit {

/// Returns `count` of the bumps from `first` on. They are chosen in rounds; no two of a round
/// overlap much, since each may be useless only while the other is there.
std::vector<Index> least_useful(const Sensitivity& sensitivity, const Field& field,
                                std::size_t first, std::size_t count);

}  // namespace bumpfit
