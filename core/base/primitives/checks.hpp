// Argument checks for the primitives. Each throws std::invalid_argument.
#pragma once

#include <string_view>

#include "bumpfit/primitives.hpp"
#include "core/base/portable.hpp"

namespace bumpfit {

/// Returns size / block, which must be whole.
std::size_t checked_blocks(std::string_view what, std::size_t size, std::size_t block);

/// Returns size * times, which must be an Index.
std::size_t checked_product(std::string_view what, std::size_t size, std::size_t times);

void check_size(std::string_view what, std::size_t size, std::size_t expected);

/// Every index must be in [0, limit).
std::vector<Index> checked_indices(std::string_view what, const Indices& index, std::size_t limit);

/// Offsets must start at 0 and never fall.
std::vector<Index> checked_offsets(const Indices& offsets);

}  // namespace bumpfit
