// A bump on a level, in upright strips one vector wide.
//
// t rows from a strip's middle a Gaussian is start * ratio^t * exp(-c t^2 / 2). The first two
// factors differ from lane to lane and the last does not, so a node costs two operations forward
// and four back, where the profile alone would cost eleven.
#include <hwy/cache_control.h>

#include <algorithm>
#include <array>

#include "core/base/flush_denormals.hpp"
#include "kernels/cpu/level_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/strip_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/base/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

constexpr int kWidth = kLanes;
constexpr double kMiddleLane = (kWidth - 1) / 2.0;
constexpr int kMostPairs = kMostWindowRows / 2;
/// A factor may fall to 2^-120, since the other factors may make up for much of that.
constexpr double kDeepest = 166;

/// Rows are taken in pairs, outwards from the middle.
struct Strip {
  float* above;  ///< the first row above the middle
  int pairs;
  Pair<Lanes> middle;
};

/// The lane factors of a pair of rows, and what takes them to the next pair.
struct Chains {
  Lanes above, below, upwards, downwards;

  void advance() {
    above = above * upwards;
    below = below * downwards;
  }
};

class StripWalker {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the tables are written before use
  StripWalker(const Level& level, const Stamp& bump)
      : level_(level), bump_(bump), uy_(bump.u_axis.y), vy_(bump.v_axis.y) {
    // Beyond these a factor could leave the range of a float.
    constexpr float kSharpest = 1.6F;
    constexpr float kMostSigmasOfLean = 5;
    const float slant = bump.lean * static_cast<float>(kMiddleLane);
    recurs_ = bump.sharpness <= kSharpest &&
              slant * slant * bump.sharpness <= kMostSigmasOfLean * kMostSigmasOfLean;
  }

  void splat(const Window& window) {
    const Lanes amplitude(bump_.amplitude);
    const std::ptrdiff_t stride = level_.stride();
    const auto add = [](float* at, Lanes a, Lanes b) { store(mul_add(a, b, load(at)), at); };
    tabulate<false>(window);
    for_each_strip(window, [&](const Strip& strip) {
      if (!recurs_) {
        return for_each_row(
            strip, [&](float* at, const Pair<Lanes>& pair) { add(at, amplitude, bell(pair.q)); });
      }
      Chains chains = chains_of(strip, amplitude);
      for (int k = 0; k < strip.pairs; ++k, chains.advance()) {
        const Lanes factor = broadcast(factors_[k]);
        add(strip.above + k * stride, factor, chains.above);
        add(strip.above - (k + 1) * stride, factor, chains.below);
      }
    });
  }

  Moments<double> pull_back() {
    tabulate<true>(bump_.window);
    Moments<Lanes> sums;
    for_each_band([&](const Window& window) {
      for_each_strip(window, [&](const Strip& strip) {
        if (recurs_) return pull_back_by_chains(strip, sums);
        for_each_row(strip, [&](const float* at, const Pair<Lanes>& pair) {
          pair_adjoint<Gaussian, true>(pair, bell(pair.q), load(at), {}, sums);
        });
      });
    });
    return total_of(sums);
  }

  void splat(const Window& window, StripKernels::Table table) const {
    const Lanes amplitude(bump_.amplitude);
    for_each_strip(window, [&](const Strip& strip) {
      for_each_lookup(
          strip, table,
          [&](float* at, const Pair<Lanes>& pair, Lanes, const TablePlace<Lanes>& place) {
            const Lanes value = choose(pair.q < Lanes(1.0), place.cubic.value(place.t), Lanes());
            store(mul_add(amplitude, value, load(at)), at);
          });
    });
  }

  /// A table may cover the whole level, so each band's sums go into doubles.
  [[nodiscard]] Moments<double> pull_back(StripKernels::Table table) const {
    const Lanes intervals(static_cast<double>(table.size()));
    Moments<double> total;
    for_each_band([&](const Window& window) {
      Moments<Lanes> sums;
      for_each_strip(window, [&](const Strip& strip) {
        for_each_lookup(strip, table,
                        [&](const float* at, const Pair<Lanes>& pair, Lanes rho,
                            const TablePlace<Lanes>& place) {
                          add_moments<true>(
                              pair, place.cubic.value(place.t),
                              place.cubic.derivative(place.t) * intervals * half_inverse(rho),
                              choose(pair.q < Lanes(1.0), load(at), Lanes()), sums);
                        });
      });
      total += total_of(sums);
    });
    return total;
  }

 private:
  using Table = std::array<float, kMostPairs>;
  using PerStrip = std::array<std::int32_t, kWidth>;

  [[nodiscard]] Moments<double> total_of(const Moments<Lanes>& sums) const {
    return {lane_sum(sums.value), lane_sum(sums.u),
            lane_sum(sums.v),     lane_sum(bump_.elliptical ? sums.uu : sums.uu + sums.vv),
            lane_sum(sums.uv),    lane_sum(sums.vv)};
  }

  template <class Use>
  void for_each_band(const Use& use) const {
    for (Window band = bump_.window; band.low.y < bump_.window.high.y;
         band.low.y += kMostWindowRows) {
      band.high.y = std::min(band.low.y + kMostWindowRows, bump_.window.high.y);
      use(band);
    }
  }

  /// All roots of a strip are taken first, which halves the chain of operations behind a node.
  template <class Use>
  void for_each_lookup(const Strip& strip, StripKernels::Table table, const Use& use) const {
    std::array<std::array<float, kWidth>, kMostWindowRows>
        rhos;  // NOLINT(*-member-init): written first
    auto* rho = rhos.data();
    for_each_row(strip, [&](const float*, const Pair<Lanes>& pair) {
      store(square_root(min_of(pair.q, Lanes(1.0))), (rho++)->data());
    });
    rho = rhos.data();
    for_each_row(strip, [&](float* at, const Pair<Lanes>& pair) {
      const Lanes own = load((rho++)->data());
      use(at, pair, own, locate(table, own));
    });
  }

  template <bool kWithPowers>
  void tabulate(const Window& window) {
    for (int k = 0; k < std::min(window.rows() / 2, kMostPairs); k += kWidth) {
      const Lanes t = counting_from(static_cast<float>(k) + 0.5F);
      const Lanes factor = bell(broadcast(bump_.sharpness) * t * t, kDeepest);
      store(factor, &factors_[k]);
      if constexpr (kWithPowers) {
        store(factor * t, &by_t_[k]);
        store(factor * t * t, &by_t_squared_[k]);
      }
    }
  }

  /// Finds the pairs of rows that are within reach, with a lane for each strip from column x on.
  void find_rows(const Window& window, int x, PerStrip& first, PerStrip& end) const {
    const Lanes dx =
        mul_add(counting_from(0), Lanes(kWidth), Lanes(x + kMiddleLane - bump_.center.x));
    const Lanes gap = max_of(absolute(dx) - Lanes(kMiddleLane), Lanes());
    const Lanes squared =
        broadcast(bump_.squared_reach / bump_.sharpness) - broadcast(bump_.narrowing) * gap * gap;
    const Lanes lean = broadcast(bump_.lean);
    const Lanes half =
        mul_add(absolute(lean), Lanes(kMiddleLane), square_root(max_of(squared, Lanes())));
    const Lanes ridge = mul_add(lean, dx, Lanes(bump_.center.y - window.low.y));
    const Lanes low = mul_add(ridge - half, Lanes(0.5), Lanes(0.5));
    const Lanes high = mul_add(ridge + half, Lanes(0.5), Lanes(1.0));
    const Lanes pairs(window.rows() / 2.0);
    // In this form an overflow gives all rows.
    hn::StoreU(hn::ConvertTo(IntTag(), choose(Lanes() < low, min_of(low, pairs), Lanes()).raw),
               IntTag(), first.data());
    hn::StoreU(hn::ConvertTo(IntTag(), choose(high < pairs, max_of(high, Lanes()), pairs).raw),
               IntTag(), end.data());
  }

  template <class Use>
  void for_each_strip(const Window& window, const Use& use) const {
    const Point u = bump_.u_axis;
    const Point v = bump_.v_axis;
    const Lanes offsets = counting_from(static_cast<float>(-kMiddleLane));
    PerStrip first{};
    PerStrip end{};
    for (int x = window.low.x & -kWidth, k = 0; x < window.high.x;
         x += kWidth, k = (k + 1) & (kWidth - 1)) {
      if (k == 0) find_rows(window, x, first, end);
      if (first[k] >= end[k]) continue;
      const int above = window.low.y + first[k] + end[k];
      const Point d = Point{x + kMiddleLane, above - 0.5} - bump_.center;
      const Lanes at_u = mul_add(Lanes(u.x), offsets, Lanes(dot(u, d)));
      const Lanes at_v = mul_add(Lanes(v.x), offsets, Lanes(dot(v, d)));
      use(Strip{level_.row(above) + x,
                end[k] - first[k],
                {at_u, at_v, mul_add(at_u, at_u, at_v * at_v)}});
    }
  }

  template <class Use>
  void for_each_row(const Strip& strip, const Use& use) const {
    Lanes t(0.5 - strip.pairs);
    for (int k = -strip.pairs; k < strip.pairs; ++k, t = t + Lanes(1.0)) {
      const Lanes u = mul_add(uy_, t, strip.middle.u);
      const Lanes v = mul_add(vy_, t, strip.middle.v);
      use(strip.above + k * level_.stride(), Pair<Lanes>{u, v, mul_add(u, u, v * v)});
    }
  }

  [[nodiscard]] Chains chains_of(const Strip& strip, Lanes scale) const {
    // q grows by this per half row.
    const Lanes growth = mul_add(strip.middle.u, uy_, strip.middle.v * vy_);
    const Lanes above = scale * bell(strip.middle.q + growth, kDeepest);
    const Lanes upwards = bell(growth + growth, kDeepest);
    const Lanes downwards = Lanes(1.0) / upwards;
    return {above, above * downwards, upwards, downwards};
  }

  void pull_back_by_chains(const Strip& strip, Moments<Lanes>& sums) const {
    const std::ptrdiff_t stride = level_.stride();
    Chains chains = chains_of(strip, Lanes(-0.5));
    Lanes s;
    Lanes st;
    Lanes stt;
    for (int k = 0; k < strip.pairs; ++k, chains.advance()) {
      const Lanes gradient = load(strip.above + k * stride);
      const Lanes below = load(strip.above - (k + 1) * stride) * chains.below;
      const Lanes both = mul_add(gradient, chains.above, below);
      s = mul_add(both, broadcast(factors_[k]), s);
      st = mul_add(mul_sub(gradient, chains.above, below), broadcast(by_t_[k]), st);
      stt = mul_add(both, broadcast(by_t_squared_[k]), stt);
    }
    const Lanes u = strip.middle.u;
    const Lanes v = strip.middle.v;
    const Lanes su = mul_add(u, s, uy_ * st);
    const Lanes sv = mul_add(v, s, vy_ * st);
    const Lanes sut = mul_add(u, st, uy_ * stt);
    const Lanes svt = mul_add(v, st, vy_ * stt);
    sums.value = mul_add(Lanes(-2.0), s, sums.value);
    sums.u = sums.u + su;
    sums.v = sums.v + sv;
    sums.uu = mul_add(u, su, mul_add(uy_, sut, sums.uu));
    sums.uv = mul_add(v, su, mul_add(vy_, sut, sums.uv));
    sums.vv = mul_add(v, sv, mul_add(vy_, svt, sums.vv));
  }

  const Level& level_;
  const Stamp& bump_;
  Lanes uy_, vy_;
  bool recurs_;
  alignas(64) Table factors_, by_t_, by_t_squared_;
};

/// Returns chosen[k] and prefetches a later bump, since bumps lie in memory in no order of place.
inline Index take(std::span<const Stamp> bumps, std::span<const Index> chosen, std::size_t k) {
  const Stamp& later = bumps[chosen[std::min(k + 2, chosen.size() - 1)]];
  hwy::Prefetch(&later.center);
  hwy::Prefetch(&later.window);
  hwy::Prefetch(&later.elliptical);
  return chosen[k];
}

HWY_FLATTEN void splat(const Level& level, const Window& window, std::span<const Stamp> bumps,
                       std::span<const Index> chosen, StripKernels::Table table, bool clears) {
  const FlushDenormals flush;
  for (int y = window.low.y, end = clears ? window.high.y : y, columns = window.columns(); y < end;
       ++y) {
    float* row = level.row(y) + window.low.x;
    for (int x = 0; x < columns; x += kWidth) store(Lanes(), row + x);
  }
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    const Index i = take(bumps, chosen, k);
    const Window& own = bumps[i].window;
    const Window shared{{std::max(own.low.x, window.low.x), std::max(own.low.y, window.low.y)},
                        {std::min(own.high.x, window.high.x), std::min(own.high.y, window.high.y)}};
    StripWalker walker(level, bumps[i]);
    table.size() > 0 ? walker.splat(shared, table) : walker.splat(shared);
  }
}

HWY_FLATTEN void pull_back(std::span<const Level> levels, std::span<const Stamp> bumps,
                           std::span<const Index> chosen, StripKernels::Table table,
                           Moments<double>* moments) {
  const FlushDenormals flush;
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    const Index i = take(bumps, chosen, k);
    StripWalker walker(levels[bumps[i].level], bumps[i]);
    moments[i] = table.size() > 0 ? walker.pull_back(table) : walker.pull_back();
  }
}

StripKernels strips_for_target() { return {splat, pull_back}; }

}  // namespace
}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(strips_for_target);

StripKernels strip_kernels() { return HWY_DYNAMIC_DISPATCH(strips_for_target)(); }

}  // namespace bumpfit
#endif
