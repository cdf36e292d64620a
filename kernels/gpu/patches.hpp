// Bounds the cost of a wide bump on a GPU.
//
// Each branch of the cull has a patch. The bumps that are smooth across the branch are evaluated
// only at its 16 x 16 Chebyshev points, as one more tile, and the polynomial through those samples
// gives their sum at the vertices.
#pragma once

#include "core/base/groups.hpp"
#include "kernels/gpu/tile_block.hpp"

namespace bumpfit {

/// The polynomials that are 1 at one of the sample_places() and 0 at the others.
class LagrangeBasis {
 public:
  using Values = std::array<float, kMostTerms>;

  LagrangeBasis() : places_(sample_places()) {
    for (std::size_t i = 0; i < kMostTerms; ++i) {
      double product = 1;
      for (std::size_t k = 0; k < kMostTerms; ++k)
        product *= k == i ? 1 : double{places_[i]} - places_[k];
      weights_[i] = static_cast<float>(1 / product);
    }
  }

  /// Products from both ends need no division, which would fail at the places themselves.
  [[nodiscard]] BUMPFIT_INLINE Values at(float t) const {
    Values values = weights_;
    float before = 1;
    float after = 1;
    BUMPFIT_UNROLL
    for (std::size_t i = 0; i < kMostTerms; ++i) {
      const std::size_t mirrored = kMostTerms - 1 - i;
      values[i] *= before;
      values[mirrored] *= after;
      before *= t - places_[i];
      after *= t - places_[mirrored];
    }
    return values;
  }

 private:
  Values places_;
  Values weights_{};
};

/// What a block needs to place the vertices of its tile in the patches above it. A lane owns one.
struct PatchAncestry {
  View<const CullBox> tiles, patches;
  View<const Index> has_patch;
  View<const float> x, y;
  LagrangeBasis basis;

  /// Calls use(patch) for each that has bumps, and ends each call with a barrier.
  template <class Block, class Use>
  BUMPFIT_DEVICE void for_each(Block& block, const Use& use) const {
    for (Index list = tiles[block.index()].parent; list > 0; list = patches[list - 1].parent) {
      if (has_patch[list - 1] == 0) continue;
      use(std::size_t{list - 1});
      block.sync();
    }
  }

  /// Returns the basis along x and along y.
  [[nodiscard]] BUMPFIT_DEVICE std::array<LagrangeBasis::Values, 2> at(std::size_t patch,
                                                                       std::size_t tile,
                                                                       int lane) const {
    const Box box = patches[patch].box;
    const std::size_t i = tile * kTileSize + lane;
    const Point shift = tiles[tile].box.middle() - box.middle();
    const auto place = [](float local, double from_middle, double size) {
      // In a box as thin as rounding a vertex may seem to lie far outside, where the basis is huge.
      const auto half = static_cast<float>(size / 2);
      return half > 0 ? clamped((local + static_cast<float>(from_middle)) / half, -1.0F, 1.0F)
                      : 0.0F;
    };
    return {basis.at(place(x[i], shift.x, box.size().x)),
            basis.at(place(y[i], shift.y, box.size().y))};
  }
};

struct InterpolateKernel {
  static constexpr int kThreads = kTileSize;
  PatchAncestry ancestry;
  View<const float> samples;
  View<float> displacement;

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    const View<float> staged = shared<Samples>(block);
    auto sums = block.map([](int) { return 0.0F; });
    ancestry.for_each(block, [&](std::size_t patch) {
      block.each([&](int lane) { staged.set(lane, samples[patch * kTileSize + lane]); });
      block.sync();
      block.each([&](int lane) {
        const auto [across, up] = ancestry.at(patch, block.index(), lane);
        BUMPFIT_UNROLL
        for (std::size_t j = 0; j < kMostTerms; ++j) {
          float row = 0;
          BUMPFIT_UNROLL
          for (std::size_t i = 0; i < kMostTerms; ++i)
            row = mul_add(across[i], staged[j * kMostTerms + i], row);
          sums[lane] = mul_add(up[j], row, sums[lane]);
        }
      });
    });
    block.each([&](int lane) { displacement.set(block.index() * kTileSize + lane, sums[lane]); });
  }

 private:
  struct Samples : SharedArray<float, kTileSize> {};
};

/// A lane first stages the basis at its vertex, and then sums over all vertices for one sample.
struct InterpolateAdjointKernel {
  static constexpr int kThreads = kTileSize;
  PatchAncestry ancestry;
  View<const float> displacement_gradient;
  View<ExactSum> sample_gradient;

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    const View<float> staged = shared<Bases>(block);
    ancestry.for_each(block, [&](std::size_t patch) {
      block.each([&](int lane) {
        const std::size_t vertex = block.index() * kTileSize + lane;
        const float gradient =
            vertex < displacement_gradient.size() ? displacement_gradient[vertex] : 0;
        const auto [across, up] = ancestry.at(patch, block.index(), lane);
        BUMPFIT_UNROLL
        for (std::size_t k = 0; k < kMostTerms; ++k) {
          staged.set(lane * kStride + k, across[k]);
          staged.set(lane * kStride + kMostTerms + k, gradient * up[k]);
        }
      });
      block.sync();
      block.each([&](int lane) {
        float sum = 0;
        for (std::size_t at = 0; at < Bases::kSize; at += kStride)
          sum = mul_add(staged[at + lane % kMostTerms], staged[at + kMostTerms + lane / kMostTerms],
                        sum);
        sample_gradient.atomic(patch * kTileSize + lane)->add_atomically(sum);
      });
    });
  }

 private:
  /// An odd stride spreads a warp's writes over all banks of shared memory.
  static constexpr std::size_t kStride = 2 * kMostTerms + 1;
  struct Bases : SharedArray<float, kStride * kTileSize> {};
};

template <class Exec>
class Patches {
 public:
  Patches(Exec& exec, const CullPlan& plan, PatchRule rule)
      : rule_(rule),
        boxes_(upload(exec, mapped(plan.branches, [](const CullBranch& b) { return b.area; }))),
        samples_(allocate<float>(exec, plan.branches.size() * kTileSize)),
        displacement_(allocate<float>(exec, plan.tiles.size() * kTileSize)),
        sample_gradient_(allocate<ExactSum>(exec, samples_.view().size())) {
    exec.fill(sample_gradient_.view(), ExactSum{});
    std::vector<float> x(samples_.view().size());
    std::vector<float> y(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Point half = 0.5 * plan.branches[i / kTileSize].area.box.size();
      x[i] = static_cast<float>(half.x * sample_places()[i % kMostTerms]);
      y[i] = static_cast<float>(half.y * sample_places()[i % kTileSize / kMostTerms]);
    }
    x_ = upload(exec, x);
    y_ = upload(exec, y);
  }

  /// Makes the tiles' pass, and the same pass for the patches. run(launch) launches tiles.
  template <class Run>
  void surround(Exec& exec, TileLaunch tiles, View<const Index> has_patch, const Run& run) {
    const PatchAncestry ancestry{tiles.tiles, boxes_.view(), has_patch, tiles.x, tiles.y, {}};
    tiles.rule = rule_;
    tiles.patches = boxes_.view();
    TileLaunch samples = tiles;
    samples.tiles = boxes_.view();
    samples.x = x_.view();
    samples.y = y_.view();
    samples.displacement = samples_.view();
    samples.has_patch = has_patch;
    samples.sample_gradient = sample_gradient_.view();
    tiles.patch_displacement = displacement_.view();
    if (tiles.pass != TilePass::kBackward) {
      samples.pass = TilePass::kForward;
      run(samples);
      exec.launch(tiles.tiles.size(),
                  InterpolateKernel{ancestry, samples_.view(), displacement_.view()});
    }
    run(tiles);
    if (tiles.pass == TilePass::kForward) return;
    const View<const float> gradient =
        tiles.pass == TilePass::kFit ? displacement_.view() : tiles.displacement_gradient;
    exec.launch(tiles.tiles.size(),
                InterpolateAdjointKernel{ancestry, gradient, sample_gradient_.view()});
    samples.pass = TilePass::kBackward;
    run(samples);
  }

 private:
  PatchRule rule_;
  Buffer<Exec, CullBox> boxes_;
  Buffer<Exec, float> x_, y_, samples_, displacement_;
  Buffer<Exec, ExactSum> sample_gradient_;  ///< It is 0 between passes.
};

}  // namespace bumpfit
