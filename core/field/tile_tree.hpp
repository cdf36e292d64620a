// Groups points into compact tiles, so that a bump is evaluated only where it reaches.
#pragma once

#include <span>
#include <vector>

#include "core/field/frame.hpp"

namespace bumpfit {

inline constexpr std::size_t kTileSize = 256;

/// Returns an order of the points in which every run of kTileSize lies close together.
std::vector<Index> tile_order(std::span<const Point> points);

/// A binary tree of boxes over the tiles of one or more points. Any order is correct; tile_order
/// makes the boxes small.
class TileTree {
 public:
  struct Node {
    Box box;
    std::size_t first_tile = 0;
    std::size_t tiles = 0;
  };
  static constexpr std::size_t kRoot = 0;

  explicit TileTree(std::span<const Point> points);

  [[nodiscard]] const Node& node(std::size_t i) const { return nodes_[i]; }
  [[nodiscard]] static std::size_t left(std::size_t i) { return i + 1; }
  [[nodiscard]] std::size_t right(std::size_t i) const { return i + 2 * (nodes_[i].tiles / 2); }
  [[nodiscard]] const std::vector<Box>& tile_boxes() const { return tile_boxes_; }

 private:
  Box add_node(std::size_t first_tile, std::size_t tiles);

  std::vector<Box> tile_boxes_;
  std::vector<Node> nodes_;
};

/// Returns the bumps among `candidates` that may reach the box, in the same order.
std::vector<Index> bumps_reaching(const Box& box, std::span<const Index> candidates,
                                  std::span<const BumpFrame> frames, double reach);

}  // namespace bumpfit
