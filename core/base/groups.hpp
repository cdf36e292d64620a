// Lists of indices, and a counting sort.
#pragma once

#include <functional>
#include <numeric>
#include <vector>

#include "core/base/portable.hpp"

namespace bumpfit {

/// Returns at(0), at(1), ..., at(count - 1).
template <class At>
auto by_index(std::size_t count, const At& at) {
  std::vector<std::decay_t<decltype(at(Index{}))>> values(count);
  for (Index i = 0; i < count; ++i) values[i] = at(i);
  return values;
}

inline std::vector<Index> all_indices(std::size_t count) {
  return by_index(count, std::identity());
}

/// Returns the items whose indices pass a test.
template <class Items, class Test>
auto kept_where(const Items& items, const Test& test) {
  std::vector<typename Items::value_type> kept;
  for (Index i = 0; i < items.size(); ++i) {
    if (test(i)) kept.push_back(items[i]);
  }
  return kept;
}

/// Returns the value of a function, or of a member, for each item.
template <class Items, class Function>
auto mapped(const Items& items, const Function& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *items.begin()))>> values;
  values.reserve(items.size());
  for (const auto& item : items) values.push_back(std::invoke(function, item));
  return values;
}

/// Returns at(x, y) for each column x of each row y. It gets the two as doubles.
template <class At>
auto row_by_row(std::size_t columns, std::size_t rows, const At& at) {
  std::vector<decltype(at(0.0, 0.0))> values;
  values.reserve(columns * rows);
  for (std::size_t y = 0; y < rows; ++y) {
    for (std::size_t x = 0; x < columns; ++x)
      values.push_back(at(static_cast<double>(x), static_cast<double>(y)));
  }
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
