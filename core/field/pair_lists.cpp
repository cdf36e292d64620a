#include "core/field/pair_lists.hpp"

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"

namespace bumpfit {
namespace {

struct TileLister {
  const TileTree& tree;
  std::span<const BumpFrame> frames;
  double reach;
  std::span<std::vector<Index>> by_tile;

  void visit(std::size_t node, std::span<const Index> candidates) const {
    std::vector<Index> own = bumps_reaching(tree.node(node).box, candidates, frames, reach);
    if (tree.node(node).tiles > 1) {
      parallel_invoke([&] { visit(TileTree::left(node), own); },
                      [&] { visit(tree.right(node), own); });
    } else {
      by_tile[tree.node(node).first_tile] = std::move(own);
    }
  }
};

}  // namespace

PairLists::PairLists(const TileTree& tree, std::span<const BumpFrame> frames, double reach)
    : first_bump{0} {
  // Each run stores its own sums. This many keep any device busy.
  constexpr std::size_t kAmpleRuns = std::size_t{1} << 16;
  std::vector<std::vector<Index>> by_tile(tree.tile_boxes().size());
  TileLister{tree, frames, reach, by_tile}.visit(TileTree::kRoot, all_indices(frames.size()));
  std::vector<Index> tile_of;
  for (Index tile = 0; tile < by_tile.size(); ++tile) {
    bumps.insert(bumps.end(), by_tile[tile].begin(), by_tile[tile].end());
    tile_of.resize(bumps.size(), tile);
    first_bump.push_back(static_cast<Index>(bumps.size()));
  }
  const Groups by_bump =
      group_by(bumps.size(), frames.size(), [&](std::size_t k) { return bumps[k]; });
  tiles = mapped(by_bump.places, [&](Index k) { return tile_of[k]; });
  const auto length = static_cast<Index>(divide_up(bumps.size(), kAmpleRuns));
  for (Index bump = 0; bump < frames.size(); ++bump) {
    const Index end = by_bump.first[bump + 1];
    for (Index first = by_bump.first[bump]; first < end; first += length)
      runs.push_back({bump, first, min_of(first + length, end)});
  }
}

}  // namespace bumpfit
