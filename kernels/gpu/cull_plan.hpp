// The levels of the tile tree at which a GPU lists the bumps that reach each branch.
#pragma once

#include <vector>

#include "core/field/tile_tree.hpp"

namespace bumpfit {

struct CullLimits {
  std::size_t most_tests = std::size_t{1} << 20;  ///< A level that needs more gets one above it.
  int depth_between_levels = 4;                   ///< An even number keeps square boxes square.
  std::size_t fewest_branches = 16;               ///< A level of fewer would leave the GPU idle.
  std::size_t spare_room = 1024;  ///< A list holds this beyond eight times an even share.
};

/// A box, and the list among which its bumps are found. List 0 holds all bumps.
struct CullBox {
  Box box;
  Index parent;
};

struct CullBranch {
  CullBox area;
  Index first, room;  ///< These give its own part of the pool of lists.
};

/// Its memory is linear in the tiles and in the bumps.
struct CullPlan {
  std::vector<CullBranch> branches;      ///< Branch k fills list k + 1.
  std::vector<std::size_t> level_sizes;  ///< They count branches, from the top down.
  std::vector<CullBox> tiles;
  std::size_t pool_size = 0;  ///< The pool starts with list 0.
};

CullPlan plan_culling(const TileTree& tree, std::size_t bumps, const CullLimits& limits);

}  // namespace bumpfit
