// Narrows down, on the device, the bumps that each tile has to look at.
#pragma once

#include "core/base/groups.hpp"
#include "core/base/transfer.hpp"
#include "core/field/patch_rule.hpp"
#include "kernels/gpu/cull_plan.hpp"
#include "kernels/gpu/thread_block.hpp"

namespace bumpfit {

struct PoolRange {
  Index first, count;
};

/// Lists of bumps, each in rising order.
struct BumpLists {
  View<PoolRange> ranges;
  View<Index> pool;

  [[nodiscard]] BUMPFIT_INLINE View<const Index> list(Index k) const {
    const PoolRange range = ranges[k];
    return pool.slice(range.first, range.count);
  }
};

struct Candidate {
  Index bump;
  BumpFrame frame;
};

/// Tests one candidate a lane, from candidates[first] on. Calls keep(candidate, rank) for those
/// that pass test(lane, frame), and returns their number. Ends with a barrier.
template <class Block, class Test, class Keep>
BUMPFIT_DEVICE Index sift(Block& block, View<const Index> candidates, std::size_t first,
                          View<const BumpFrame> frames, const Test& test, const Keep& keep) {
  const auto own = block.map([&](int lane) {
    const Index bump = candidates[min_of(first + lane, candidates.size() - 1)];
    return Candidate{bump, frames[bump]};
  });
  const auto passes = block.map(
      [&](int lane) { return first + lane < candidates.size() && test(lane, own[lane].frame); });
  return compact(block, passes, [&](int lane, Index rank) { keep(own[lane], rank); });
}

/// Runs a block for each branch of a level, and lists the bumps that reach it and that no patch
/// stands for. A branch whose list outgrows its room takes its parent's, which is slower and as
/// correct.
struct CullKernel {
  static constexpr int kThreads = 512;
  View<const CullBranch> branches;
  std::size_t first_branch;
  View<const BumpFrame> frames;
  double reach;
  PatchRule rule;
  BumpLists lists;
  View<Index> has_patch;

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    const std::size_t self = first_branch + block.index();
    const CullBranch branch = branches[self];
    const View<const Index> candidates = lists.list(branch.area.parent);
    Index count = 0;
    auto smooth = block.map([](int) { return Index{0}; });
    const auto stays = [&](int lane, const BumpFrame& frame) {
      if (!may_reach(frame, branch.area.box, reach)) return false;
      const bool is_smooth = rule.is_smooth(frame, branch.area.box);
      smooth[lane] += is_smooth ? 1 : 0;
      return !is_smooth;
    };
    for (std::size_t at = 0; at < candidates.size() && count <= branch.room; at += kThreads) {
      count += sift(block, candidates, at, frames, stays, [&](const Candidate& kept, Index rank) {
        if (count + rank >= branch.room) return;
        lists.pool.set(branch.first + count + rank, kept.bump);
      });
    }
    with_block_sum(block, smooth, [&](Index smooth_count) {
      // After an overflow some candidates have not been seen.
      has_patch.set(self, smooth_count > 0 || count > branch.room ? 1 : 0);
      lists.ranges.set(self + 1, count <= branch.room ? PoolRange{branch.first, count}
                                                      : lists.ranges[branch.area.parent]);
    });
  }
};

template <class Exec>
class Culler {
 public:
  Culler() = default;
  Culler(Exec& exec, const CullPlan& plan, std::size_t bumps)
      : level_sizes_(plan.level_sizes),
        branches_(upload(exec, plan.branches)),
        tiles_(upload(exec, plan.tiles)),
        ranges_(allocate<PoolRange>(exec, plan.branches.size() + 1)),
        pool_(allocate<Index>(exec, plan.pool_size)),
        has_patch_(allocate<Index>(exec, plan.branches.size())) {
    set_count(exec, bumps);
    exec.write(pool_.view().first(bumps), all_indices(bumps).data());
  }

  /// There may be fewer bumps than it was made for.
  void set_count(Exec& exec, std::size_t bumps) {
    exec.fill(ranges_.view().first(1), PoolRange{0, static_cast<Index>(bumps)});
  }

  /// Afterwards a tile's parent list holds every bump that reaches it and is in no patch.
  void cull(Exec& exec, View<const BumpFrame> frames, double reach, PatchRule rule) {
    std::size_t first = 0;
    for (const std::size_t size : level_sizes_) {
      exec.launch(size, CullKernel{branches_.view(), first, frames, reach, rule, lists(),
                                   has_patch_.view()});
      first += size;
    }
  }

  View<const CullBox> tiles() { return tiles_.view(); }
  /// It is 0 for a branch whose patch has no bumps.
  View<const Index> has_patch() { return has_patch_.view(); }
  BumpLists lists() { return {ranges_.view(), pool_.view()}; }

 private:
  std::vector<std::size_t> level_sizes_;
  Buffer<Exec, CullBranch> branches_;
  Buffer<Exec, CullBox> tiles_;
  Buffer<Exec, PoolRange> ranges_;
  Buffer<Exec, Index> pool_, has_patch_;
};

}  // namespace bumpfit
