#include "core/field/gaussian_sum.hpp"

#include <algorithm>
#include <array>

#include "core/field/tile_tree.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/field/gaussian_sum.cpp"
#include <hwy/foreach_target.h>
// The order matters: the first header includes this file again for each instruction set.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void add_on_target(std::span<const BumpFrame> frames, std::span<const Index> chosen, double reach,
                   std::span<const Point> points, std::span<double> heights) {
  std::array<double, kTileSize> xs{};
  std::array<double, kTileSize> ys{};
  std::array<double, kTileSize> sums{};
  std::ranges::transform(points, xs.begin(), &Point::x);
  std::ranges::transform(points, ys.begin(), &Point::y);
  std::ranges::copy(heights, sums.begin());
  const hn::ScalableTag<double> tag;
  const auto all = [tag](double value) HWY_ATTR { return hn::Set(tag, value); };
  for (const Index bump : chosen) {
    const BumpFrame& frame = frames[bump];
    for (std::size_t i = 0; i < points.size(); i += hn::Lanes(tag)) {
      const auto x = hn::LoadU(tag, &xs[i]) - all(frame.center.x);
      const auto y = hn::LoadU(tag, &ys[i]) - all(frame.center.y);
      const auto u = hn::MulAdd(all(frame.u_axis.x), x, all(frame.u_axis.y) * y);
      const auto v = hn::MulAdd(all(frame.v_axis.x), x, all(frame.v_axis.y) * y);
      const auto q = hn::MulAdd(u, u, v * v);
      const auto is_beyond = q > all(reach * reach);
      if (hn::AllTrue(tag, is_beyond)) continue;
      // Highway's exp turns NaN into a number, but an overflow must show.
      const auto value = hn::IfThenElse(hn::IsNaN(q), q, hn::Exp(tag, all(-0.5) * q));
      const auto height = hn::IfThenZeroElse(is_beyond, all(frame.amplitude) * value);
      hn::StoreU(hn::LoadU(tag, &sums[i]) + height, tag, &sums[i]);
    }
  }
  std::copy_n(sums.begin(), heights.size(), heights.begin());
}

}  // namespace
}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(add_on_target);

void add_gaussians(std::span<const BumpFrame> frames, std::span<const Index> chosen, double reach,
                   std::span<const Point> points, std::span<double> heights) {
  HWY_DYNAMIC_DISPATCH(add_on_target)(frames, chosen, reach, points, heights);
}

}  // namespace bumpfit
#endif
