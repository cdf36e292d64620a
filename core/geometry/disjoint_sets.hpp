#pragma once

#include "core/base/groups.hpp"

namespace bumpfit {

/// Tells which items have been joined, directly or through others.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(all_indices(count)) {}

  Index root(Index item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }
  void join(Index a, Index b) {
    const Index kept = root(a);
    parents_[root(b)] = kept;
  }

 private:
  std::vector<Index> parents_;
};

}  // namespace bumpfit
