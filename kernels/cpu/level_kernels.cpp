#include "kernels/cpu/level_kernels.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>

#include "core/base/flush_denormals.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/level_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/base/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

constexpr int kWidth = kLanes;
static_assert(kColumnMultiple % (2 * kWidth) == 0);

// Scratch lines are written before they are read, and clearing them would double the work.
// NOLINTBEGIN(cppcoreguidelines-pro-type-member-init)

/// A window's rows lie too far apart for the processor to foresee them.
constexpr int kRowsAhead = 4;

HWY_INLINE void prefetch(const float* values, int count) {
  constexpr int kLine = 16;
  for (int x = 0; x < count; x += kLine) hwy::Prefetch(values + x);
}

/// Interpolates between at(kMargin) and the next. The small terms come first.
template <class At>
HWY_INLINE Lanes midpoint(const At& at) {
  Lanes sum = broadcast(kMidpointTaps[kMargin]) * (at(0) + at(kTaps - 1));
#pragma GCC unroll 8
  for (int k = 1; k <= kMargin; ++k)
    sum = mul_add(broadcast(kMidpointTaps[kMargin - k]), at(k) + at(kTaps - 1 - k), sum);
  return sum;
}

template <int kCount, class At>
HWY_INLINE std::array<Lanes, kCount> load_column(const At& at) {
  std::array<Lanes, kCount> column;
#pragma GCC unroll 16
  for (int k = 0; k < kCount; ++k) column[k] = load(at(k));
  return column;
}

template <bool kClears>
HWY_FLATTEN void refine_window(const Level& coarse, const Level& fine, const Window& window) {
  const FlushDenormals flush;
  alignas(64) std::array<std::array<float, kMostWindowColumns>, kMostWindowRows / 2 + kTaps> lines;
  const int pairs = window.rows() / 2;
  const int columns = window.columns();
  for (int j = 0; j < pairs + kTaps - 1; ++j) {
    const float* from = coarse.row(window.low.y / 2 + j) + window.low.x / 2;
    if (j < pairs) {
      prefetch(from + kRowsAhead * coarse.stride(), columns / 2 + kTaps);
      prefetch(fine.row(window.low.y + 2 * j) + window.low.x, columns);
      prefetch(fine.row(window.low.y + 2 * j + 1) + window.low.x, columns);
    }
    for (int x = 0; x < columns; x += 2 * kWidth, from += kWidth) {
      hn::StoreInterleaved2(load(from + kMargin).raw,
                            midpoint([&](int k) { return load(from + k); }).raw, FloatTag(),
                            &lines[j][x]);
    }
  }
  const std::ptrdiff_t stride = fine.stride();
  const auto put = [](Lanes value, float* to) { store(kClears ? value : load(to) + value, to); };
  constexpr int kTogether = kRowMultiple / 2;  // This many pairs of rows share their loads.
  for (int j = 0; j < pairs; j += kTogether) {
    float* to = fine.row(window.low.y + 2 * j) + window.low.x;
    for (int x = 0; x < columns; x += kWidth, to += kWidth) {
      const auto column =
          load_column<kTaps + kTogether - 1>([&](int k) { return &lines[j + k][x]; });
#pragma GCC unroll 4
      for (int i = 0; i < kTogether; ++i) {
        put(column[i + kMargin], to + stride * 2 * i);
        put(midpoint([&](int k) { return column[i + k]; }), to + stride * (2 * i + 1));
      }
    }
  }
}

/// Coarse node j gathers the even fine node 2 (j - kMargin) and the odd ones 2 (j - k) + 1.
HWY_FLATTEN void coarsen(const Level& fine, const Level& coarse, int first_pair, int end_pair) {
  constexpr int kBandColumns = 160;  // The fine rows of a band this wide stay in the L1 cache.
  constexpr int kLead = kColumnMultiple / 2;
  using Line = std::array<float, kLead + kBandColumns>;
  alignas(64) static constexpr std::array<float, 2 * std::tuple_size_v<Line>> kZeros{};
  const FlushDenormals flush;
  const Site size = fine.size();
  const std::ptrdiff_t stride = fine.stride();
  for (int left = 0; left < coarse.size().x; left += kBandColumns) {
    const int right = std::min(left + kBandColumns, coarse.size().x);
    const int first = std::max(left - kLead, 0);
    const int end = std::min(right, size.x / 2);
    const float* start = fine.row(0) + std::min(2 * first, size.x);
    const auto row = [&](int y) {
      return y >= 0 && y < size.y ? start + y * stride : kZeros.data();
    };
    alignas(64) std::array<Line, 2> even{};
    alignas(64) std::array<Line, 2> odd{};
    for (int j = 2 * first_pair; j < 2 * end_pair; j += 2) {
      const std::array<const float*, 2> own = {row(2 * (j - kMargin)), row(2 * (j + 1 - kMargin))};
      std::array<const float*, kTaps + 1> near;
      for (int k = 0; k <= kTaps; ++k) near[k] = row(2 * (j + k - kTaps) + 3);
      std::array<const float*, 4> ahead;
      for (int k = 0; k < 4; ++k) ahead[k] = row(2 * j + kRowsAhead + k);
      const auto gathered = [&](int x) -> std::array<Lanes, 2> {
        const auto column = load_column<kTaps + 1>([&](int k) { return near[k] + x; });
        return {load(own[0] + x) + midpoint([&](int k) { return column[k]; }),
                load(own[1] + x) + midpoint([&](int k) { return column[k + 1]; })};
      };
      for (int i = first, x = 0; i < end; i += kWidth, x += 2 * kWidth) {
        for (const float* later : ahead) prefetch(later + x, 2 * kWidth);
        const std::array<Lanes, 2> low = gathered(x);
        const std::array<Lanes, 2> high = gathered(x + kWidth);
        for (int r = 0; r < 2; ++r) {
          const std::array<Lanes, 2> halves = unzip(low[r], high[r]);
          store(halves[0], &even[r][kLead + i - left]);
          store(halves[1], &odd[r][kLead + i - left]);
        }
      }
      for (int r = 0; r < 2; ++r) {
        float* to = coarse.row(j + r) + left;
        for (int i = kLead; i < kLead + right - left; i += kWidth, to += kWidth) {
          store(load(&even[r][i - kMargin]) + midpoint([&](int k) { return load(&odd[r][i] - k); }),
                to);
        }
      }
    }
  }
}

/// `kPlain` is for the usual fit, of squares without weights.
template <TilePass kPass, bool kPlain = false>
HWY_FLATTEN VertexSums<float> finish_pass(const Level& level, DisplacementWork work) {
  if constexpr (kPlain) {
    work.penalty.norm = Norm::kL2;
    work.mask = nullptr;
  }
  const Window& window = work.window;
  const Point step = level.lattice().step;
  const int columns = window.columns();
  const int middle = columns / 2;
  alignas(64) std::array<float, kMostWindowColumns> places;
  for (int x = 0; x < columns; x += kWidth)
    store(Lanes(step.x) * counting_from(static_cast<float>(x - middle)), &places[x]);
  VertexSums<Lanes> sums;
  for (int row = 0, i = 0; row < window.rows(); ++row) {
    float* values = level.row(window.low.y + row) + window.low.x;
    const int from_middle = row - window.rows() / 2;
    const Lanes y(step.y * from_middle);
    if (kPass == TilePass::kFit && row + kRowsAhead < window.rows())
      prefetch(&work.target[i + kRowsAhead * columns], columns);
    for (int at = 0; at < columns; at += kWidth, i += kWidth) {
      const Lanes x = load(&places[at]);
      Lanes value = load(values + at);
      if constexpr (kPass != TilePass::kBackward)
        value = displacement_at(work.plane, x, y, Lanes(1.0), value);
      if constexpr (kPass == TilePass::kFit) {
        const Lanes mask = work.mask != nullptr ? load(work.mask + i) : Lanes(1.0);
        const Penalty<Lanes> penalty =
            work.penalty.at(value, load(work.target + i), mask, work.weight);
        sums.penalty = sums.penalty + penalty.value;
        value = penalty.derivative;
      }
      if constexpr (kPass != TilePass::kForward) sums.add_gradient(value, x, y);
      if constexpr (kPass != TilePass::kBackward) store(value, values + at);
    }
  }
  return {lane_sum(sums.penalty), lane_sum(sums.level), lane_sum(sums.slope_x),
          lane_sum(sums.slope_y)};
}

// NOLINTEND(cppcoreguidelines-pro-type-member-init)

void refine(const Level& coarse, const Level& fine, const Window& window, bool clears) {
  (clears ? refine_window<true> : refine_window<false>)(coarse, fine, window);
}

VertexSums<float> finish(const Level& level, const DisplacementWork& work) {
  if (work.pass == TilePass::kFit && work.penalty.norm == Norm::kL2 && work.mask == nullptr)
    return finish_pass<TilePass::kFit, true>(level, work);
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
