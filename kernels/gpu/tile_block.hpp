// One block's work on one tile. Forward, a lane owns two vertices and meets every bump. Backward, a
// warp owns a bump and meets every vertex, so that its moments need no barrier.
#pragma once

#include "core/field/engine.hpp"
#include "core/field/height_target.hpp"
#include "core/field/tile_math.hpp"
#include "kernels/gpu/culler.hpp"
#include "kernels/gpu/exact_sum.hpp"

namespace bumpfit {

/// The members of Moments, in order.
inline constexpr std::size_t kMomentCount = 7;
inline constexpr int kTileThreads = 128;

struct TileLaunch {
  TilePass pass;
  float sign;
  View<const Cubic<float>> table;
  View<const CullBox> tiles;
  BumpLists lists;
  Frames frames;
  View<const float> x, y;

  View<float> displacement;                 ///< kForward writes it.
  View<const float> displacement_gradient;  ///< kBackward reads it.
  View<const float> target, mask;           ///< kFit reads these and the next two.
  HeightPenalty penalty;
  double weight;

  View<ExactSum> moments;   ///< Each bump has kMomentCount of them.
  View<TileTotals> totals;  ///< There is one for each tile.

  // The rest serves patches (see patches.hpp), and is empty without them.
  PatchRule rule;
  View<const CullBox> patches;  ///< A tile leaves out the bumps that its parent's patch stands for.
  View<float>
      patch_displacement;  ///< The patches add this to each vertex. kFit leaves its gradient there.
  /// Only a launch whose tiles are the patches' samples has these two.
  View<const Index> has_patch;
  View<ExactSum> sample_gradient;
};

/// `kTakesMax` is true for max and min. A winner is found again by comparing displacements.
template <class Profile, bool kTakesMax, class Block>
class TileBlock {
 public:
  BUMPFIT_DEVICE TileBlock(Block& block, const TileLaunch& launch)
      : block_(block), launch_(launch), first_vertex_(block.index() * kTileSize) {}

  BUMPFIT_DEVICE void run() {
    if (is_patch() && launch_.has_patch[block_.index()] == 0) return;
    auto own = block_.map([&](int lane) {
      std::array<Vertex, kPerLane> vertices{};
      for (int j = 0; j < kPerLane; ++j) {
        const std::size_t i = first_vertex_ + place(lane, j);
        vertices[j] = {launch_.x[i], launch_.y[i], {0, 1}};
      }
      return vertices;
    });
    if (kTakesMax || launch_.pass != TilePass::kBackward) {
      for_each_batch(
          [&](Index count) { block_.each([&](int lane) { reduce(count, own[lane]); }); });
    }
    const Point origin = launch_.tiles[block_.index()].box.middle();
    const PlaneFrame plane = is_patch() ? PlaneFrame{} : localize(launch_.frames.plane[0], origin);
    if (has_patch_displacement() && launch_.pass != TilePass::kBackward) {
      block_.each([&](int lane) {
        for (int j = 0; j < kPerLane; ++j)
          own[lane][j].reduced.best += launch_.patch_displacement[first_vertex_ + place(lane, j)];
      });
    }
    if (launch_.pass == TilePass::kForward) {
      return block_.each([&](int lane) { store_displacements(lane, plane, own[lane]); });
    }
    const auto sums = block_.map([&](int lane) { return seed_gradient(lane, plane, own[lane]); });
    with_block_sum(block_, sums, [&](const VertexSums<float>& total) {
      if (!is_patch())
        launch_.totals.set(block_.index(), totals_of(total, origin, launch_.penalty.share));
    });
    for_each_batch([&](Index count) { pull_back(count); });
  }

 private:
  static constexpr int kPerLane = kTileSize / kTileThreads;
  static constexpr int kPerWarpLane = kTileSize / kWarpSize;
  static constexpr Index kWarps = kTileThreads / kWarpSize;
  static constexpr std::size_t kPaddedMoments = 8;
  /// The other kernels are compiled without the code for patches.
  static constexpr bool kMayPatch = !kTakesMax && !Profile::kCompact;

  struct Vertex {
    float x, y;
    RunningMax<float> reduced;  ///< A sum uses only `best`. It is negated under min.
  };
  struct alignas(16) Seed {
    float x, y, upstream, best;
  };
  struct alignas(16) StagedBump {
    LocalBump<float> local;  ///< Its amplitude is negated under min.
  };
  struct Origin {
    Index bump;
    bool elliptical;
  };
  struct Staged : SharedArray<StagedBump, std::size_t{2} * kTileThreads> {};
  struct Origins : SharedArray<Origin, Staged::kSize> {};
  struct Seeds : SharedArray<Seed, kTileSize> {};

  static BUMPFIT_DEVICE int place(int lane, int j) { return j * kTileThreads + lane; }

  [[nodiscard]] BUMPFIT_DEVICE bool is_patch() const {
    return kMayPatch && launch_.has_patch.size() > 0;
  }
  [[nodiscard]] BUMPFIT_DEVICE bool has_patch_displacement() const {
    return kMayPatch && launch_.patch_displacement.size() > 0;
  }

  /// A bump belongs to the highest patch across which it is smooth, or else to the tiles.
  [[nodiscard]] BUMPFIT_DEVICE bool takes(const CullBox& tile, const BumpFrame& frame) const {
    if (!may_reach(frame, tile.box, Profile::kReach)) return false;
    if (!kMayPatch || launch_.patches.size() == 0) return true;
    if (tile.parent > 0 && launch_.rule.is_smooth(frame, launch_.patches[tile.parent - 1].box))
      return false;
    return !is_patch() || launch_.rule.is_smooth(frame, tile.box);
  }

  /// Calls use(count) for as many batches of bumps as it takes to stage all that reach the tile.
  template <class Use>
  BUMPFIT_DEVICE void for_each_batch(const Use& use) {
    if (all_are_staged_) return use(staged_count_);
    const CullBox tile = launch_.tiles[block_.index()];
    const View<const Index> candidates = launch_.lists.list(tile.parent);
    for (std::size_t at = 0; at < candidates.size();) {
      const bool is_first = at == 0;
      staged_count_ = 0;
      // The barrier inside sift() lets the last batch end before any lane overwrites it.
      for (; at < candidates.size() && staged_count_ + kTileThreads <= Staged::kSize;
           at += kTileThreads) {
        staged_count_ += sift(
            block_, candidates, at, launch_.frames.bumps,
            [&](int, const BumpFrame& frame) { return takes(tile, frame); },
            [&](const Candidate& kept, Index rank) { stage(kept, tile.box, rank); });
      }
      all_are_staged_ = is_first && at >= candidates.size();
      use(staged_count_);
    }
  }

  BUMPFIT_DEVICE void stage(const Candidate& kept, const Box& box, Index rank) const {
    LocalBump<float> local = localize<float>(kept.frame, box.middle());
    local.amplitude *= launch_.sign;
    shared<Staged>(block_).set(staged_count_ + rank, {local});
    shared<Origins>(block_).set(staged_count_ + rank, {kept.bump, kept.frame.elliptical});
  }

  BUMPFIT_DEVICE void reduce(Index count, std::array<Vertex, kPerLane>& vertices) const {
    const View<StagedBump> staged = shared<Staged>(block_);
    for (Index k = 0; k < count; ++k) {
      const LocalBump<float> bump = staged[k].local;
      for (Vertex& vertex : vertices) {
        const float q = pair_at<true>(bump, vertex.x, vertex.y).q;
        const float value = profile_value<Profile>(q, {bump.bulge, launch_.table});
        if constexpr (kTakesMax) {
          vertex.reduced.enter(candidate_displacement<Profile>(bump.amplitude, q, value));
        } else {
          vertex.reduced.best = mul_add(bump.amplitude, value, vertex.reduced.best);
        }
      }
    }
  }

  [[nodiscard]] BUMPFIT_DEVICE float displacement_of(const PlaneFrame& plane,
                                                     const Vertex& vertex) const {
    return displacement_at(plane, vertex.x, vertex.y, launch_.sign, vertex.reduced.best);
  }

  BUMPFIT_DEVICE void store_displacements(int lane, const PlaneFrame& plane,
                                          const std::array<Vertex, kPerLane>& vertices) const {
    for (int j = 0; j < kPerLane; ++j) {
      const std::size_t i = first_vertex_ + place(lane, j);
      if (i < launch_.displacement.size())
        launch_.displacement.set(i, displacement_of(plane, vertices[j]));
    }
  }

  /// Shares the gradient that each winning pair receives.
  [[nodiscard]] BUMPFIT_DEVICE VertexSums<float> seed_gradient(
      int lane, const PlaneFrame& plane, const std::array<Vertex, kPerLane>& vertices) const {
    VertexSums<float> sums;
    for (int j = 0; j < kPerLane; ++j) {
      const Vertex& vertex = vertices[j];
      const std::size_t i = first_vertex_ + place(lane, j);
      float gradient = 0;
      if (launch_.pass == TilePass::kFit) {
        const Penalty<float> penalty = launch_.penalty.at(
            displacement_of(plane, vertex), launch_.target[i], launch_.mask[i], launch_.weight);
        sums.penalty += penalty.value;
        gradient = penalty.derivative;
        if (has_patch_displacement()) launch_.patch_displacement.set(i, gradient);
      } else if (is_patch()) {
        gradient = static_cast<float>(launch_.sample_gradient[i].total());
        launch_.sample_gradient.set(i, {});
      } else if (i < launch_.displacement_gradient.size()) {
        gradient = launch_.displacement_gradient[i];
      }
      sums.add_gradient(gradient, vertex.x, vertex.y);
      if constexpr (kTakesMax) gradient /= vertex.reduced.ties;
      shared<Seeds>(block_).set(place(lane, j),
                                {vertex.x, vertex.y, gradient, vertex.reduced.best});
    }
    return sums;
  }

  using Column = std::array<Seed, kPerWarpLane>;

  BUMPFIT_DEVICE void pull_back(Index count) const {
    const View<Seed> seeds = shared<Seeds>(block_);
    const View<Origin> origins = shared<Origins>(block_);
    const auto columns = block_.map([&](int lane) {
      Column column{};
      for (int j = 0; j < kPerWarpLane; ++j) column[j] = seeds[j * kWarpSize + lane % kWarpSize];
      return column;
    });
    for (Index first = 0; first < count; first += kWarps) {
      const auto sums = warp_sums<kPaddedMoments>(block_, block_.map([&](int lane) {
        const Index k = first + lane / kWarpSize;
        Moments<float> m;
        if (k < count) {
          m = origins[k].elliptical ? moments_of<true>(k, columns[lane])
                                    : moments_of<false>(k, columns[lane]);
        }
        return std::array<float, kPaddedMoments>{m.value, m.u, m.v, m.uu, m.uv, m.vv, m.bulge, 0};
      }));
      block_.each([&](int lane) {
        constexpr int kLanesPerMoment = kWarpSize / kPaddedMoments;
        if (lane % kLanesPerMoment != 0 || sums[lane] == 0) return;
        const std::size_t bump = origins[first + lane / kWarpSize].bump;
        launch_.moments.atomic(bump * kMomentCount + lane % kWarpSize / kLanesPerMoment)
            ->add_atomically(sums[lane]);
      });
    }
  }

  template <bool kElliptical>
  [[nodiscard]] BUMPFIT_DEVICE Moments<float> moments_of(Index k, const Column& column) const {
    const LocalBump<float> bump = shared<Staged>(block_)[k].local;
    const ProfileArgs<float> args{bump.bulge, launch_.table};
    Moments<float> sums;
    BUMPFIT_UNROLL
    for (int j = 0; j < kPerWarpLane; ++j) {
      const Seed& seed = column[j];

      // For a round bump both forms give the same bits, as the terms that differ are zeros.
      const Pair<float> pair = pair_at<kElliptical>(bump, seed.x, seed.y);
      const float value = profile_value<Profile>(pair.q, args);
      const bool wins =
          !kTakesMax || candidate_displacement<Profile>(bump.amplitude, pair.q, value) == seed.best;
      pair_adjoint<Profile, kElliptical>(pair, value, wins ? seed.upstream : 0, args, sums);
    }
    return sums;
  }

  Block& block_;
  const TileLaunch& launch_;
  std::size_t first_vertex_;
  Index staged_count_ = 0;
  bool all_are_staged_ = false;
};

template <class Profile, bool kTakesMax>
struct TileBlockKernel {
  static constexpr int kThreads = kTileThreads;
  TileLaunch launch;

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    TileBlock<Profile, kTakesMax, Block>(block, launch).run();
  }
};

}  // namespace bumpfit
