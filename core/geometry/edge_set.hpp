#pragma once

#include <algorithm>
#include <span>

#include "core/base/groups.hpp"

namespace bumpfit {

using Edge = std::pair<Index, Index>;

/// Counts directed edges. They are listed by their tails, since a vertex has only a few.
class EdgeSet {
 public:
  explicit EdgeSet(std::span<const Edge> edges) {
    std::size_t vertices = 0;
    for (const auto& [tail, head] : edges)
      vertices = std::max<std::size_t>({vertices, tail + 1, head + 1});
    heads_ = group_by(edges.size(), vertices, [&](std::size_t k) { return edges[k].first; });
    for (Index& place : heads_.places) place = edges[place].second;
    for (std::size_t v = 0; v < vertices; ++v)
      std::sort(heads_.places.begin() + heads_.first[v],
                heads_.places.begin() + heads_.first[v + 1]);
  }

  /// Both vertices must belong to some edge of the set.
  [[nodiscard]] std::size_t count(Index tail, Index head) const {
    const auto [first, end] =
        std::equal_range(heads_.places.begin() + heads_.first[tail],
                         heads_.places.begin() + heads_.first[tail + 1], head);
    return static_cast<std::size_t>(end - first);
  }

 private:
  Groups heads_;
};

}  // namespace bumpfit
