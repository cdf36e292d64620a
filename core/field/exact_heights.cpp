#include "core/field/exact_heights.hpp"

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/field/detail_block.hpp"
#include "core/field/gaussian_sum.hpp"
#include "core/field/pair.hpp"
#include "core/field/profile_table.hpp"
#include "core/field/tile_tree.hpp"

namespace bumpfit {
namespace {

/// Squares the share of the peak at which an endless profile is cut off.
constexpr double kTailFactor = std::numbers::sqrt2;

template <class Profile>
struct Evaluator {
  static constexpr double kReach = Profile::kReach * (Profile::kCompact ? 1 : kTailFactor);

  const FieldShape& shape;
  std::span<const BumpFrame> frames;
  std::span<const Point> points;
  const TileTree& tree;
  std::span<double> heights;

  void visit(std::size_t node, std::span<const Index> candidates) const {
    const auto bumps = bumps_reaching(tree.node(node).box, candidates, frames, kReach);
    if (tree.node(node).tiles > 1) {
      parallel_invoke([&] { visit(TileTree::left(node), bumps); },
                      [&] { visit(tree.right(node), bumps); });
      return;
    }
    const std::size_t first = tree.node(node).first_tile * kTileSize;
    const std::size_t end = min_of(first + kTileSize, points.size());
    if (std::is_same_v<Profile, Gaussian> && shape.reduce == Reduce::kSum) {
      return add_gaussians(frames, bumps, kReach, points.subspan(first, end - first),
                           heights.subspan(first, end - first));
    }
    for (const Index bump : bumps) add_bump(frames[bump], first, end);
  }

  void add_bump(const BumpFrame& frame, std::size_t first, std::size_t end) const {
    const auto bump = localize<double>(frame, frame.center);
    const ProfileArgs<double> args{frame.bulge, {shape.table.data(), shape.table.size()}};
    for (std::size_t i = first; i < end; ++i) {
      const Point d = points[i] - frame.center;
      const double q = pair_at<true>(bump, d.x, d.y).q;
      if (q > kReach * kReach) continue;
      const double height = frame.amplitude * profile_value<Profile>(q, args);
      heights[i] = shape.reduce == Reduce::kSum   ? heights[i] + height
                   : shape.reduce == Reduce::kMax ? max_of(heights[i], height)
                                                  : min_of(heights[i], height);
    }
  }
};

/// The sum of the B-splines falls to 0 within three cells beyond the box.
double detail_height(const DetailLattice& lattice, const std::vector<double>& amplitudes,
                     Point cells) {
  if (!(cells.x > -3 && cells.y > -3 && cells.x < lattice.columns + 3 &&
        cells.y < lattice.rows + 3))
    return 0;
  const auto x = static_cast<int>(std::floor(cells.x));
  const auto y = static_cast<int>(std::floor(cells.y));
  const Four<double> across = spline_weights(cells.x - x);
  const Four<double> up = spline_weights(cells.y - y);
  double sum = 0;
  for (int j = max_of(y, 0); j < min_of(y + 4, lattice.rows + 3); ++j) {
    for (int i = max_of(x, 0); i < min_of(x + 4, lattice.columns + 3); ++i)
      sum += up[j - y] * across[i - x] *
             amplitudes[static_cast<std::size_t>(j) * (lattice.columns + 3) + i];
  }
  return sum;
}

}  // namespace

std::vector<double> exact_heights(const FieldShape& shape, const Field& field, Point origin,
                                  std::span<const Point> points) {
  if (!field.table.empty()) {
    FieldShape fitted = shape;
    fitted.table = spline_table(field.table);
    return exact_heights(fitted, {field.bumps, field.plane, field.detail}, origin, points);
  }
  BumpRules rules;
  rules.scales.origin = origin;
  rules.stretch = shape.stretch;
  rules.is_cap = shape.is_cap();
  rules.period = shape.period;
  std::vector<BumpFrame> frames;
  frames.reserve(field.bumps.size() * rules.copies());
  for (const Bump& bump : field.bumps) {
    if (bump.amplitude == 0) continue;
    for (std::size_t k = 0; k < rules.copies(); ++k)
      frames.push_back(copy_of(frame_of(bump, rules), k, rules));
  }

  std::vector<double> heights(points.size());
  const TileTree tree(points);
  Profiles::visit(shape.profile, [&](auto profile) {
    Evaluator<decltype(profile)>{shape, frames, points, tree, heights}.visit(
        TileTree::kRoot, all_indices(frames.size()));
  });
  for (std::size_t i = 0; i < points.size(); ++i) {
    heights[i] += field.plane.offset + dot(field.plane.tilt, points[i]);
  }
  if (field.detail.empty()) return heights;
  const std::vector<double> amplitudes = closed_round(shape.detail, field.detail);
  parallel_for(points.size(), [&](std::size_t i) {
    heights[i] += detail_height(shape.detail, amplitudes, shape.detail.in_cells(points[i], origin));
  });
  return heights;
}

}  // namespace bumpfit
