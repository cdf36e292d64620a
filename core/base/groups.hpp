// Lists of indices, and a counting sort.
#pragma once

#include <numeric>
#include <vector>

#include "core/base/portable.hpp"

namespace bumpfit {

/// 0, 1, ..., count - 1
inline std::vector<Index> all_indices(std::size_t count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// The items with key k are places[first[k] .. first[k + 1]), in rising order.
struct Groups {
  std::vector<Index> first;
  std::vector<Index> places;
};

template <class KeyAt>
Groups group_by(std::size_t count, std::size_t keys, const KeyAt& key_at) {
  Groups groups{std::vector<Index>(keys + 1), std::vector<Index>(count)};
  for (std::size_t i = 0; i < count; ++i) ++groups.first[key_at(i) + 1];
  std::partial_sum(groups.first.begin(), groups.first.end(), groups.first.begin());
  std::vector<Index> next = groups.first;
  for (std::size_t i = 0; i < count; ++i) groups.places[next[key_at(i)]++] = static_cast<Index>(i);
  return groups;
}

}  // namespace bumpfit
