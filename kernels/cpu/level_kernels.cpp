#include "kernels/cpu/level_kernels.hpp"

#include <algorithm>
#include <array>

#include "kernels/cpu/flush_denormals.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/level_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/math/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

constexpr int kWidth = kLanes;
static_assert(kColumnMultiple % (2 * kWidth) == 0);

// Scratch lines are written before they are read, and clearing them would double the work.
// NOLINTBEGIN(cppcoreguidelines-pro-type-member-init)

/// Between at(kMargin) and the next. The small terms come first.
template <class At>
HWY_INLINE Lanes midpoint(const At& at) {
  Lanes sum = broadcast(kMidpointTaps[kMargin]) * (at(0) + at(kTaps - 1));
#pragma GCC unroll 8
  for (int k = 1; k <= kMargin; ++k)
    sum = mul_add(broadcast(kMidpointTaps[kMargin - k]), at(k) + at(kTaps - 1 - k), sum);
  return sum;
}

HWY_FLATTEN void refine(const Level& coarse, const Level& fine, const Window& window) {
  const FlushDenormals flush;
  alignas(64) std::array<std::array<float, kMostWindowColumns>, kMostWindowRows / 2 + kTaps> lines;
  const int pairs = window.rows() / 2;
  const int columns = window.columns();
  for (int j = 0; j < pairs + kTaps - 1; ++j) {
    const float* from = coarse.row(window.low.y / 2 + j) + window.low.x / 2;
    for (int x = 0; x < columns; x += 2 * kWidth, from += kWidth) {
      hn::StoreInterleaved2(load(from + kMargin).raw,
                            midpoint([&](int k) { return load(from + k); }).raw, FloatTag(),
                            &lines[j][x]);
    }
  }
  const std::ptrdiff_t stride = fine.stride();
  for (int j = 0; j < pairs; ++j) {
    float* to = fine.row(window.low.y + 2 * j) + window.low.x;
    for (int x = 0; x < columns; x += kWidth, to += kWidth) {
      const auto at = [&](int k) { return load(&lines[j + k][x]); };
      store(load(to) + at(kMargin), to);
      store(load(to + stride) + midpoint(at), to + stride);
    }
  }
}

/// Coarse node j gathers the even fine node 2 (j - kMargin) and the odd ones 2 (j - k) + 1.
HWY_FLATTEN void coarsen(const Level& fine, const Level& coarse, int first_row, int end_row) {
  constexpr int kStretch = 512;  // coarse columns
  constexpr int kLead = kColumnMultiple / 2;
  alignas(64) static constexpr std::array<float, std::size_t{2} * (kLead + kStretch)> kZeros{};
  alignas(64) std::array<float, kLead + kStretch> even;
  alignas(64) std::array<float, kLead + kStretch> odd;
  const FlushDenormals flush;
  const Site size = fine.size();
  for (int left = 0; left < coarse.size().x; left += kStretch) {
    const int right = std::min(left + kStretch, coarse.size().x);
    const int first = std::max(left - kLead, 0);
    const int end = std::min(right, size.x / 2);
    even.fill(0);
    odd.fill(0);
    for (int j = first_row; j < end_row; ++j) {
      const auto row = [&](int y) -> const float* {
        return y >= 0 && y < size.y ? fine.row(y) + std::ptrdiff_t{2} * first : kZeros.data();
      };
      const float* own = row(2 * (j - kMargin));
      std::array<const float*, kTaps> near;
      for (int k = 0; k < kTaps; ++k) near[k] = row(2 * (j - k) + 1);
      for (int i = first, x = 0; i < end; i += kWidth, x += 2 * kWidth) {
        const auto gathered = [&](int at) {
          return load(own + at) + midpoint([&](int k) { return load(near[k] + at); });
        };
        const std::array<Lanes, 2> halves = unzip(gathered(x), gathered(x + kWidth));
        store(halves[0], &even[kLead + i - left]);
        store(halves[1], &odd[kLead + i - left]);
      }
      float* to = coarse.row(j) + left;
      for (int i = kLead; i < kLead + right - left; i += kWidth, to += kWidth)
        store(load(&even[i - kMargin]) + midpoint([&](int k) { return load(&odd[i - k]); }), to);
    }
  }
}

template <TilePass kPass>
HWY_FLATTEN VertexSums<float> finish_pass(const Level& level, const RiseWork work) {
  const Window& window = work.window;
  const Point step = level.lattice().step;
  const int columns = window.columns();
  alignas(64) std::array<float, kMostWindowColumns> places;
  for (int x = 0; x < columns; x += kWidth)
    store(Lanes(step.x) * counting_from(static_cast<float>(x - columns / 2)), &places[x]);
  VertexSums<Lanes> sums;
  for (int row = 0, i = 0; row < window.rows(); ++row) {
    float* values = level.row(window.low.y + row) + window.low.x;
    const int from_middle = row - window.rows() / 2;
    const Lanes y(step.y * from_middle);
    for (int at = 0; at < columns; at += kWidth, i += kWidth) {
      const Lanes x = load(&places[at]);
      Lanes value = load(values + at);
      if constexpr (kPass != TilePass::kBackward)
        value = rise_at(work.plane, x, y, Lanes(1.0), value);
      if constexpr (kPass == TilePass::kFit) {
        const Lanes counts = work.counts != nullptr ? load(work.counts + i) : Lanes(1.0);
        const Penalty<Lanes> penalty =
            work.penalty.at(value, load(work.goal + i), counts, work.weight);
        sums.penalty = sums.penalty + penalty.value;
        value = penalty.slope;
      }
      if constexpr (kPass != TilePass::kForward) sums.add_gradient(value, x, y);
      if constexpr (kPass != TilePass::kBackward) store(value, values + at);
    }
  }
  return {lane_sum(sums.penalty), lane_sum(sums.level), lane_sum(sums.slope_x),
          lane_sum(sums.slope_y)};
}

// NOLINTEND(cppcoreguidelines-pro-type-member-init)

VertexSums<float> finish(const Level& level, const RiseWork& work) {
  if (work.pass == TilePass::kFit) return finish_pass<TilePass::kFit>(level, work);
  if (work.pass == TilePass::kForward) return finish_pass<TilePass::kForward>(level, work);
  return finish_pass<TilePass::kBackward>(level, work);
}

LevelKernels levels_for_target() { return {refine, coarsen, finish}; }

}  // namespace
}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(levels_for_target);

LevelKernels level_kernels() { return HWY_DYNAMIC_DISPATCH(levels_for_target)(); }

}  // namespace bumpfit
#endif
