#include "core/field/top_caps.hpp"

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/field/pair.hpp"
#include "core/field/tile_tree.hpp"

namespace bumpfit {
namespace {

struct TopCapSearch {
  const FieldModel& model;
  std::span<const BumpFrame> frames;
  std::span<const Point> points;
  const TileTree& tree;
  std::span<Index> tops;

  void visit(std::size_t node, std::span<const Index> candidates) const {
    const auto near = bumps_reaching(tree.node(node).box, candidates, frames, SphericalCap::kReach);
    if (tree.node(node).tiles > 1) {
      parallel_invoke([&] { visit(TileTree::left(node), near); },
                      [&] { visit(tree.right(node), near); });
      return;
    }
    const Reduce reduce = model.shape.reduce;
    const auto copies = static_cast<Index>(model.rules().copies());
    const std::size_t first = tree.node(node).first_tile * kTileSize;
    for (std::size_t i = first; i < min_of(first + kTileSize, points.size()); ++i) {
      double highest = 0;
      for (const Index k : near) {
        const Point d = points[i] - frames[k].center;
        const double q = dot(d, d) * dot(frames[k].u_axis, frames[k].u_axis);
        if (q >= 1) continue;
        const double own = frames[k].amplitude * SphericalCap::value(q, {frames[k].bulge, {}});
        const double height = reduce == Reduce::kSum ? absolute(own) : reduce_sign(reduce) * own;
        if (height <= highest) continue;
        highest = height;
        tops[i] = k / copies;
      }
    }
  }
};

}  // namespace

std::vector<Index> top_caps(const FieldModel& model, std::span<const Bump> caps,
                            std::span<const Point> points) {
  const BumpRules rules = model.rules();
  std::vector<BumpFrame> frames;
  for (const Bump& cap : caps) {
    for (std::size_t k = 0; k < rules.copies(); ++k)
      frames.push_back(copy_of(frame_of(cap, rules), k, rules));
  }
  std::vector<Index> tops(points.size(), static_cast<Index>(caps.size()));
  TopCapSearch{model, frames, points, TileTree(points), tops}.visit(TileTree::kRoot,
                                                                    all_indices(frames.size()));
  return tops;
}

}  // namespace bumpfit
