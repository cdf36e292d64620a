// Finds the edges of a mesh that lack a twin.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/geometry/weld.hpp"

namespace bumpfit {

using Edge = std::pair<Index, Index>;

/// Calls visit(from, to) for each side of each face, with names[v] in place of each vertex v.
template <class Visit>
void for_each_edge(const Mesh& mesh, std::span<const Index> names, const Visit& visit) {
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    Index from = names[mesh.face(f).back()];
    for (const Index corner : mesh.face(f)) {
      visit(from, names[corner]);
      from = names[corner];
    }
  }
}

/// An edge that runs more often one way than the other.
struct UnpairedEdge {
  Edge edge;
  std::size_t along, against;
};

/// Returns each such edge once, in order. for_each(visit) calls visit(from, to) for every edge.
template <class ForEach>
std::vector<UnpairedEdge> unpaired_edges(std::size_t vertices, const ForEach& for_each) {
  // Twins cancel in a vertex's sum of hashes, which leaves only the few edges along the rims.
  const auto hash = [](std::uint64_t vertex) {
    vertex = (vertex + 1) * kHashFactor;
    return (vertex ^ vertex >> 32U) * kHashFactor;
  };
  std::vector<std::uint64_t> sums(vertices);
  for_each([&](Index from, Index to) {
    sums[from] += hash(to);
    sums[to] -= hash(from);
  });
  std::vector<Edge> edges;
  for_each([&](Index from, Index to) {
    if (sums[from] != 0 && sums[to] != 0) edges.emplace_back(from, to);
  });
  std::ranges::sort(edges);
  std::vector<UnpairedEdge> unpaired;
  for (std::size_t k = 0; k < edges.size();) {
    const auto [from, to] = edges[k];
    const std::size_t along = std::ranges::equal_range(edges, Edge{from, to}).size();
    const std::size_t against = std::ranges::equal_range(edges, Edge{to, from}).size();
    if (along > against) unpaired.push_back({edges[k], along, against});
    k += along;
  }
  return unpaired;
}

}  // namespace bumpfit
