#include "kernels/gpu/cull_plan.hpp"

#include <algorithm>
#include <bit>

namespace bumpfit {
namespace {

/// Returns the depths that get a level of lists, the deepest first.
std::vector<int> choose_depths(std::size_t tiles, std::size_t bumps, const CullLimits& limits) {
  std::vector<int> depths;
  std::size_t boxes = tiles;
  int depth = static_cast<int>(std::bit_width(tiles)) - 1 - limits.depth_between_levels;
  for (; depth >= 0 && boxes * bumps > limits.most_tests; depth -= limits.depth_between_levels) {
    boxes = std::size_t{1} << depth;
    if (boxes < limits.fewest_branches) break;
    depths.push_back(depth);
  }
  return depths;
}

struct Fork {
  std::size_t node;
  Index list;
};

std::vector<Fork> halves_of(const TileTree& tree, const std::vector<Fork>& forks) {
  std::vector<Fork> halves;
  for (const Fork& fork : forks) {
    halves.push_back({TileTree::left(fork.node), fork.list});
    halves.push_back({tree.right(fork.node), fork.list});
  }
  return halves;
}

}  // namespace

CullPlan plan_culling(const TileTree& tree, std::size_t bumps, const CullLimits& limits) {
  CullPlan plan;
  plan.pool_size = bumps;
  std::vector<Fork> forks = {{TileTree::kRoot, 0}};
  std::vector<int> depths = choose_depths(tree.tile_boxes().size(), bumps, limits);
  for (; !depths.empty(); depths.pop_back()) {
    while (forks.size() < std::size_t{1} << depths.back()) forks = halves_of(tree, forks);
    const std::size_t room = std::min(bumps, limits.spare_room + 8 * bumps / forks.size());
    for (Fork& fork : forks) {
      plan.branches.push_back({{tree.node(fork.node).box, fork.list},
                               static_cast<Index>(plan.pool_size),
                               static_cast<Index>(room)});
      plan.pool_size += room;
      fork.list = static_cast<Index>(plan.branches.size());
    }
    plan.level_sizes.push_back(forks.size());
  }
  for (const Fork& fork : forks) {
    const TileTree::Node& node = tree.node(fork.node);
    for (std::size_t k = 0; k < node.tiles; ++k) {
      plan.tiles.push_back({tree.tile_boxes()[node.first_tile + k], fork.list});
    }
  }
  return plan;
}

}  // namespace bumpfit
