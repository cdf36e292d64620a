// A problem's points as the tiled engines store them.
#pragma once

#include <vector>

#include "core/engine/problem.hpp"
#include "core/field/tile_tree.hpp"

namespace bumpfit {

/// Floats, padded to whole tiles. A padding point sits in its tile's middle and has no target.
struct TilePoints {
  std::vector<float> x, y;          ///< from the middle of the tile's box
  std::vector<float> goal, counts;  ///< of the one height loss, or empty

  TilePoints(const Problem& problem, const TileTree& tree)
      : x(tree.tile_boxes().size() * kTileSize), y(x.size()) {
    for (std::size_t i = 0; i < problem.points.size(); ++i) {
      const Point local = problem.points[i] - tree.tile_boxes()[i / kTileSize].middle();
      x[i] = static_cast<float>(local.x);
      y[i] = static_cast<float>(local.y);
    }
    if (!problem.has_one_height_loss()) return;
    goal = converted<float>(problem.losses[0].height()->goal);
    counts = converted<float>(problem.losses[0].height()->counts);
    goal.resize(x.size());
    counts.resize(x.size());
  }
};

}  // namespace bumpfit
