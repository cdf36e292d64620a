// A model's points as the tiled engines store them.
#pragma once

#include <vector>

#include "core/base/transfer.hpp"
#include "core/field/engine.hpp"
#include "core/field/tile_tree.hpp"

namespace bumpfit {

/// The arrays are padded to whole tiles. A padding point sits in its tile's middle, with no target.
struct TilePoints {
  std::vector<float> x, y;          ///< They are given from the middle of the tile's box.
  std::vector<float> target, mask;  ///< They are empty without a fused height loss.

  TilePoints(const FieldModel& model, const TileTree& tree, const HeightTarget* fused)
      : x(tree.tile_boxes().size() * kTileSize), y(x.size()) {
    for (std::size_t i = 0; i < model.points.size(); ++i) {
      const Point local = model.points[i] - tree.tile_boxes()[i / kTileSize].middle();
      x[i] = static_cast<float>(local.x);
      y[i] = static_cast<float>(local.y);
    }
    if (fused == nullptr) return;
    target = converted<float>(fused->target);
    mask = converted<float>(fused->mask);
    target.resize(x.size());
    mask.resize(x.size());
  }
};

}  // namespace bumpfit
