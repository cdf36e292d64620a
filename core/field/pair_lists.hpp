// Which bumps reach which tiles of points, listed both ways.
#pragma once

#include "core/field/tile_tree.hpp"

namespace bumpfit {

struct PairLists {
  /// It stands for the pairs of a bump with tiles[first .. end).
  struct Run {
    Index bump, first, end;
  };

  std::vector<Index> first_bump;  ///< Tile t has bumps[first_bump[t] .. first_bump[t + 1]).
  std::vector<Index> bumps;
  std::vector<Index> tiles;
  std::vector<Run> runs;  ///< Together they hold every pair once.

  PairLists() = default;
  PairLists(const TileTree& tree, std::span<const BumpFrame> frames, double reach);
};

}  // namespace bumpfit
