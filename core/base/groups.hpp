// Lists of indices, and a counting sort.
#pragma once

#include <functional>
#include <numeric>
#include <vector>

#include "core/base/portable.hpp"

namespace bumpfit {

/// Returns 0, 1, ..., count - 1.
inline std::vector<Index> all_indices(std::size_t count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// Returns the value of a function, or of a member, for each item.
template <class Items, class Function>
auto mapped(const Items& items, const Function& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *items.begin()))>> values;
  values.reserve(items.size());
  for (const auto& item : items) values.push_back(std::invoke(function, item));
  return values;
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
