// Finds the few hollow gauges that are near the limit, in SIMD lanes.

#include "core/base/flush_denormals.hpp"
#include "core/losses/tool_radius/hollows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/losses/tool_radius/lanes.cpp"
#include <hwy/foreach_target.h>  // It must come before highway.h.
#include <hwy/highway.h>

#include "core/base/lanes-inl.hpp"
#include "core/base/parallel.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

/// A vertex of each lane's gauge.
struct LaneCorner {
  hn::Vec<IntTag> x, y, height;
  Lanes displacement;
};

#if HWY_TARGET != HWY_SCALAR
/// Returns the x, y, height and displacement at a corner of every fourth gauge, one after the
/// other.
template <class Tag>
hn::Vec<Tag> load_corners(Tag tag, const HollowSurface<float>& surface, const HollowGauge* gauges,
                          std::size_t corner) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    const Index vertex = gauges->vertex[corner];
    const auto moved = hn::Set(hn::RebindToFloat<Tag>(), surface.displacement.data()[vertex]);
    return hn::IfThenElse(hn::FirstN(tag, 3), hn::LoadU(tag, &surface.points.data()[vertex].x),
                          hn::BitCast(tag, moved));
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_corners(half, surface, gauges + hn::MaxLanes(half), corner),
                       load_corners(half, surface, gauges, corner));
  }
}
#endif

/// Whole points are loaded and transposed, which is several times faster than four gathers.
LaneCorner corner_of(const HollowSurface<float>& surface, const HollowGauge* gauges,
                     std::size_t corner) {
  const IntTag tag;
#if HWY_TARGET == HWY_SCALAR
  const RestingPoint p = surface.points[gauges->vertex[corner]];
  return {hn::Set(tag, p.x), hn::Set(tag, p.y), hn::Set(tag, p.height),
          broadcast(surface.displacement[gauges->vertex[corner]])};
#else
  const auto a = load_corners(tag, surface, gauges, corner);
  const auto b = load_corners(tag, surface, gauges + 1, corner);
  const auto c = load_corners(tag, surface, gauges + 2, corner);
  const auto d = load_corners(tag, surface, gauges + 3, corner);
  const auto low_ac = hn::InterleaveLower(tag, a, c);
  const auto low_bd = hn::InterleaveLower(tag, b, d);
  const auto high_ac = hn::InterleaveUpper(tag, a, c);
  const auto high_bd = hn::InterleaveUpper(tag, b, d);
  return {hn::InterleaveLower(tag, low_ac, low_bd), hn::InterleaveUpper(tag, low_ac, low_bd),
          hn::InterleaveLower(tag, high_ac, high_bd),
          Lanes(hn::BitCast(FloatTag(), hn::InterleaveUpper(tag, high_ac, high_bd)))};
#endif
}

HWY_FLATTEN void keep_gauges(float least, std::span<const HollowGauge> gauges,
                             const HollowSurface<float>& given, std::vector<HollowGauge>& kept) {
  const FlushDenormals flush;
  const HollowSurface<float> surface = given;
  const auto between = [](hn::Vec<IntTag> from, hn::Vec<IntTag> to) {
    return Lanes(hn::ConvertTo(FloatTag(), hn::Sub(to, from)));
  };
  for (; gauges.size() >= kLanes; gauges = gauges.subspan(kLanes)) {
    const LaneCorner first = corner_of(surface, gauges.data(), 0);
    std::array<Hessian<Lanes>::Offset, HollowGauge::kCorners> p;
    BUMPFIT_UNROLL
    for (std::size_t k = 1; k < HollowGauge::kCorners; ++k) {
      const LaneCorner own = corner_of(surface, gauges.data(), k);
      p[k] = {between(first.x, own.x), between(first.y, own.y),
              mul_add(broadcast(surface.height_unit), between(first.height, own.height),
                      own.displacement - first.displacement)};
    }
    const Hessian<Lanes> h(p, broadcast(surface.scale));
    // Both eigenvalues are less if least * I - H is positive definite.
    const Lanes room = broadcast(least) - h.xx;
    const auto is_less =
        hn::And((Lanes() < room).raw, (h.xy * h.xy < room * (broadcast(least) - h.yy)).raw);
    if (hn::AllTrue(FloatTag(), is_less)) continue;
    std::array<float, kLanes> flags{};
    store(choose({is_less}, Lanes(), Lanes(1.0)), flags.data());
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      if (flags[lane] != 0) kept.push_back(gauges[lane]);
    }
  }
  kept.insert(kept.end(), gauges.begin(), gauges.end());
}

}  // namespace
}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(keep_gauges);

std::vector<HollowGauge> gauges_that_reach(double least, View<const HollowGauge> gauges,
                                           const HollowSurface<float>& surface) {
  constexpr std::size_t kPerTask = 4096;
  std::vector<std::vector<HollowGauge>> parts(divide_up(gauges.size(), kPerTask));
  parallel_for(parts.size(), [&](std::size_t k) {
    const std::span part(gauges.data() + k * kPerTask,
                         min_of(kPerTask, gauges.size() - k * kPerTask));
    HWY_DYNAMIC_DISPATCH(keep_gauges)(static_cast<float>(least), part, surface, parts[k]);
  });
  std::vector<HollowGauge> kept;
  for (const std::vector<HollowGauge>& part : parts)
    kept.insert(kept.end(), part.begin(), part.end());
  return kept;
}

}  // namespace bumpfit
#endif
