#include "core/field/tile_tree.hpp"

#include <algorithm>
#include <tuple>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/field/pair.hpp"

namespace bumpfit {
namespace {

struct Entry {
  Point point;
  Index index;
};

/// Halves the tiles across the longer side, as TileTree does.
void split(std::span<Entry> entries) {
  const std::size_t tiles = divide_up(entries.size(), kTileSize);
  // Within a tile a grid's points come in rows, which suits the cache and the sums over rows.
  const auto by_rows = [](const Entry& e) { return std::tuple(e.point.y, e.point.x, e.index); };
  if (tiles <= 1) return void(std::ranges::sort(entries, {}, by_rows));
  Box box;
  for (const Entry& entry : entries) box.include(entry.point);
  const bool across_x = box.size().x >= box.size().y;
  const auto key = [&](const Entry& e) {
    return across_x ? std::tuple(e.point.x, e.point.y, e.index) : by_rows(e);
  };
  const std::size_t half = tiles / 2 * kTileSize;
  std::nth_element(entries.begin(), entries.begin() + static_cast<std::ptrdiff_t>(half),
                   entries.end(), [&](const Entry& a, const Entry& b) { return key(a) < key(b); });
  parallel_invoke([=] { split(entries.first(half)); }, [=] { split(entries.subspan(half)); });
}

}  // namespace

std::vector<Index> tile_order(std::span<const Point> points) {
  std::vector<Entry> entries(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) entries[i] = {points[i], static_cast<Index>(i)};
  split(entries);
  return mapped(entries, &Entry::index);
}

TileTree::TileTree(std::span<const Point> points)
    : tile_boxes_(divide_up(points.size(), kTileSize)) {
  for (std::size_t i = 0; i < points.size(); ++i) tile_boxes_[i / kTileSize].include(points[i]);
  add_node(0, tile_boxes_.size());
}

Box TileTree::add_node(std::size_t first_tile, std::size_t tiles) {
  const std::size_t self = nodes_.size();
  nodes_.push_back({tile_boxes_.at(first_tile), first_tile, tiles});
  if (tiles > 1) {
    Box box = add_node(first_tile, tiles / 2);
    const Box other = add_node(first_tile + tiles / 2, tiles - tiles / 2);
    box.include(other.low);
    box.include(other.high);
    nodes_[self].box = box;
  }
  return nodes_[self].box;
}

std::vector<Index> bumps_reaching(const Box& box, std::span<const Index> candidates,
                                  std::span<const BumpFrame> frames, double reach) {
  std::vector<Index> kept(candidates.size());
  std::size_t count = 0;
  for (const Index bump : candidates) {
    kept[count] = bump;
    count += may_reach(frames[bump], box, reach) ? 1 : 0;
  }
  kept.resize(count);
  return kept;
}

}  // namespace bumpfit
