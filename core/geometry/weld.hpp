#pragma once

#include <tbb/parallel_sort.h>

#include "core/base/groups.hpp"

namespace bumpfit {

/// Returns, for each item, the first item with the same position(item).
template <class Position>
std::vector<Index> first_at_same_place(std::size_t count, const Position& position) {
  std::vector<Index> order = all_indices(count);
  tbb::parallel_sort(order.begin(), order.end(), [&](Index a, Index b) {
    return std::pair(position(a), a) < std::pair(position(b), b);
  });
  std::vector<Index> first(count);
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_same = i > 0 && position(order[i]) == position(order[i - 1]);
    first[order[i]] = is_same ? first[order[i - 1]] : order[i];
  }
  return first;
}

}  // namespace bumpfit
