#include "core/growth/proxy_sum.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/growth/proxy_sum.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/base/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

static_assert(kLanes <= PaddedGrid::kPadding);

HWY_FLATTEN double sum_on_target(const PaddedGrid& grid, Point center, Point u, Point v) {
  // q = (sharpness (x - ridge))^2 + (y / height)^2, where the ridge leans with y.
  const double sharpness = std::sqrt(u.x * u.x + v.x * v.x);
  const double per_sharpness = 1 / sharpness;
  const double lean = (u.x * u.y + v.x * v.y) * per_sharpness * per_sharpness;
  const double per_height = std::abs(cross(u, v)) * per_sharpness;
  const double half_height = kProxyReach / per_height;
  const double half_width = kProxyReach * per_sharpness;
  const Lanes steps = Lanes(sharpness) * counting_from(0);
  Lanes sum;
  const int top = floor_within(center.y + half_height + 1, 0, grid.rows);
  for (int y = floor_within(center.y - half_height + 1, 0, grid.rows); y < top; ++y) {
    const float* row = grid.values + std::ptrdiff_t{y} * (grid.columns + PaddedGrid::kPadding);
    const double ridge = center.x - lean * (y - center.y);
    const Lanes up((y - center.y) * per_height);
    const int end = floor_within(ridge + half_width + 1, 0, grid.columns);
    for (int x = floor_within(ridge - half_width + 1, 0, grid.columns); x < end; x += int{kLanes}) {
      const Lanes across = steps + Lanes(sharpness * (x - ridge));
      sum = mul_add(bell(mul_add(across, across, up * up)), load(row + x), sum);
    }
  }
  return lane_sum(sum);
}

}  // namespace
}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(sum_on_target);

double sum_under_proxy(const PaddedGrid& grid, Point center, Point u_axis, Point v_axis) {
  return HWY_DYNAMIC_DISPATCH(sum_on_target)(grid, center, u_axis, v_axis);
}

}  // namespace bumpfit
#endif
