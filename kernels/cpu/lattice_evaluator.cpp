#include "kernels/cpu/lattice_evaluator.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/base/transfer.hpp"

namespace bumpfit {
namespace {

// A task gets about this many items, so that its work outweighs the cost of scheduling it.
constexpr std::size_t kFinestBlocksPerTask = 2;
constexpr std::size_t kRefinedBlocksPerTask = 4;
constexpr std::size_t kStampsPerTask = 256;
constexpr std::size_t kAdjointsPerTask = 32;  ///< This is for Gaussians, as one table may be huge.

/// Calls use(first, end), on several threads if there are more than `grain` items.
template <class Use>
void in_runs(std::size_t first, std::size_t end, std::size_t grain, const Use& use) {
  if (end <= first + grain) return use(first, end);
  parallel_runs(end - first, grain,
                [&](std::size_t from, std::size_t to) { use(first + from, first + to); });
}

template <class Use>
void for_each(std::size_t first, std::size_t end, std::size_t grain, const Use& use) {
  in_runs(first, end, grain, [&](std::size_t from, std::size_t to) {
    for (std::size_t i = from; i < to; ++i) use(i);
  });
}

/// Calls use(value, point) for each node of the window.
template <class Use>
void for_each_node(const Level& level, const Window& window, const Index* points, const Use& use) {
  const int columns = window.columns();
  for (int y = window.low.y; y < window.high.y; ++y, points += columns) {
    float* values = level.row(y) + window.low.x;
    for (int x = 0; x < columns; ++x) use(values[x], points[x]);
  }
}

}  // namespace

LatticeEvaluator::LatticeEvaluator(const FieldModel& model, FusedLoss fused, const Lattice& lattice)
    : model_(model),
      fused_(fused),
      table_(converted<Cubic<float>>(model.shape.table)),
      levels_(levels_over(lattice)) {
  if (!table_.empty()) sampler_.emplace(model.shape);
  cut_into_blocks();
  attach_points();
}

void LatticeEvaluator::cut_into_blocks() {
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    // A coarse level has few nodes to a bump, so it takes smaller blocks to occupy every thread.
    const int columns = level == 0 ? kMostWindowColumns : kMostWindowColumns / 2;
    const Site size = levels_[level].size();
    tilings_.push_back({blocks_.size(), divide_up(size.x, columns),
                        std::countr_zero(static_cast<unsigned>(columns))});
    for (int y = 0; y < size.y; y += kMostWindowRows) {
      for (int x = 0; x < size.x; x += columns) {
        const Site end{std::min(x + columns, size.x), std::min(y + kMostWindowRows, size.y)};
        blocks_.push_back({level, {{x, y}, end}, {}, {}, {}});
      }
    }
  }
  tilings_.push_back({blocks_.size(), 0, 0});
}

void LatticeEvaluator::attach_points() {
  const std::span finest = std::span(blocks_).first(tilings_[1].first);
  for (Block& block : finest)
    block.points.resize(static_cast<std::size_t>(block.window.columns()) * block.window.rows(),
                        kNoPoint);
  for (Index i = 0; i < model_.points.size(); ++i) {
    const Site node = levels_[0].lattice().node(model_.points[i]);
    Block& block = finest[tilings_[0].block_at(node)];
    const Window& window = block.window;
    block.points[(node.y - window.low.y) * window.columns() + node.x - window.low.x] = i;
  }
  if (fused_.target == nullptr) return;
  const HeightTarget& loss = *fused_.target;
  for (Block& block : finest) {
    const auto at_nodes = [&](const std::vector<double>& values) {
      return mapped(block.points, [&](Index point) {
        return point == kNoPoint ? 0 : static_cast<float>(values[point]);
      });
    };
    block.target = at_nodes(loss.target);
    std::vector<float> mask = at_nodes(loss.mask);
    if (std::ranges::min(mask) < 1) block.mask = std::move(mask);
  }
}

TileTotals LatticeEvaluator::run(const PassArgs& args) {
  place_bumps(args);
  list_bumps();
  if (args.pass != TilePass::kBackward) raise_coarse_levels();
  std::vector<TileTotals> parts(tilings_[1].first);
  for_each(0, parts.size(), kFinestBlocksPerTask,
           [&](std::size_t block) { parts[block] = run_finest(args, block); });
  if (args.pass != TilePass::kForward) pull_back(args.moments);
  TileTotals totals;
  for (const TileTotals& part : parts) totals += part;
  return totals;
}

void LatticeEvaluator::place_bumps(const PassArgs& args) {
  stamps_.resize(args.bumps.size());
  for_each(0, stamps_.size(), kStampsPerTask, [&](std::size_t i) {
    stamps_[i] = stamp_of(args.bumps[i], levels_, args.tolerance, sampler_);
    if (args.pass != TilePass::kForward && stamps_[i].window.is_empty()) args.moments.set(i, {});
  });
}

void LatticeEvaluator::list_bumps() {
  const auto for_each_block = [&](const auto& use) {
    for (Index i = 0; i < stamps_.size(); ++i) {
      const Window& window = stamps_[i].window;
      if (window.is_empty()) continue;
      const Tiling& tiling = tilings_[stamps_[i].level];
      const std::size_t first = tiling.block_at(window.low);
      const std::size_t last = tiling.block_at({window.low.x, window.high.y - 1});
      const std::size_t beside = tiling.block_at({window.high.x - 1, window.low.y}) - first;
      for (std::size_t row = first; row <= last; row += tiling.across) {
        for (std::size_t block = row; block <= row + beside; ++block) use(i, block, block == first);
      }
    }
  };
  std::vector<Index>& next = reaching_.first;
  std::vector<Index> next_near(blocks_.size() + 1);
  next.assign(blocks_.size() + 2, 0);
  used_levels_ = 1;
  for_each_block([&](Index i, std::size_t block, bool is_first) {
    ++next[block + 2];
    next_near[block + 1] += is_first ? 1 : 0;
    used_levels_ = std::max<std::size_t>(used_levels_, stamps_[i].level + 1);
  });
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::partial_sum(next_near.begin(), next_near.end(), next_near.begin());
  reaching_.places.resize(next.back());
  near_.resize(next_near.back());
  // Filling a block's list moves its mark to the start of the next one's.
  for_each_block([&](Index i, std::size_t block, bool is_first) {
    reaching_.places[next[block + 1]++] = i;
    if (is_first) near_[next_near[block]++] = i;
  });
}

void LatticeEvaluator::splat(std::size_t block, bool clears) const {
  const Index first = reaching_.first[block];
  strips_.splat(levels_[blocks_[block].level], blocks_[block].window, stamps_,
                std::span(reaching_.places).subspan(first, reaching_.first[block + 1] - first),
                view_of(table_), clears);
}

void LatticeEvaluator::raise_coarse_levels() const {
  const std::size_t first = tilings_[1].first;
  const std::size_t end = tilings_[used_levels_].first;
  for_each(first, end, 1, [&](std::size_t block) { splat(block, true); });
  for (std::size_t level = used_levels_ - 1; level-- > 1;) {
    for_each(tilings_[level].first, tilings_[level + 1].first, kRefinedBlocksPerTask,
             [&](std::size_t block) {
               kernels_.refine(levels_[level + 1], levels_[level], blocks_[block].window, false);
             });
  }
}

TileTotals LatticeEvaluator::run_finest(const PassArgs& args, std::size_t number) const {
  const Level& level = levels_[0];
  const Block& block = blocks_[number];
  const Window& window = block.window;
  const Site middle{window.low.x + window.columns() / 2, window.low.y + window.rows() / 2};
  const Point origin = level.lattice().point(middle.x, middle.y);
  DisplacementWork work{args.pass, window, localize(args.plane, origin), block.target.data(),
                        block.mask.empty() ? nullptr : block.mask.data()};
  if (args.pass == TilePass::kFit) {
    work.penalty = fused_.target->penalty;
    work.weight = fused_.weight;
  }
  if (args.pass == TilePass::kBackward) {
    const float* gradient = args.displacement_gradient.first(model_.points.size()).data();
    for_each_node(level, window, block.points.data(), [gradient](float& value, Index point) {
      value = point == kNoPoint ? 0 : gradient[point];
    });
  } else {
    if (used_levels_ > 1) kernels_.refine(levels_[1], level, window, true);
    splat(number, used_levels_ == 1);
  }
  const VertexSums<float> sums = kernels_.finish(level, work);
  if (args.pass == TilePass::kForward) {
    float* displacement = args.displacement.first(model_.points.size()).data();
    for_each_node(level, window, block.points.data(), [displacement](float value, Index point) {
      if (point != kNoPoint) displacement[point] = value;
    });
  }
  return totals_of(sums, origin, work.penalty.share);
}

void LatticeEvaluator::pull_back(View<Moments<double>> moments) const {
  constexpr std::size_t kNodesPerTask = 16384;
  for (std::size_t level = 1; level < used_levels_; ++level) {
    const Site size = levels_[level].size();
    in_runs(0, size.y / 2, std::max<std::size_t>(kNodesPerTask / 2 / size.x, 8),
            [&](std::size_t first, std::size_t end) {
              kernels_.coarsen(levels_[level - 1], levels_[level], static_cast<int>(first),
                               static_cast<int>(end));
            });
  }
  in_runs(0, near_.size(), table_.empty() ? kAdjointsPerTask : 1,
          [&](std::size_t first, std::size_t end) {
            strips_.pull_back(levels_, stamps_, std::span(near_).subspan(first, end - first),
                              view_of(table_), moments.first(stamps_.size()).data());
          });
}

}  // namespace bumpfit
