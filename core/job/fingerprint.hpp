// What ties a checkpoint to its problem.
#pragma once

#include <cstdint>

#include "core/config/config.hpp"

namespace bumpfit {

/// Of a config as it was read, and of the contents of its files. It takes in nothing that bumpfit
/// computes or chooses, so that a later release gets the same.
std::uint64_t fingerprint(const Config& config);

}  // namespace bumpfit
