#include "core/losses/spacing/loss.hpp"

#include <algorithm>

#include "core/geometry/neighbours.hpp"

namespace bumpfit {
namespace {

LossCheck check_spacing(double bound, const Part& part) {
  LimitVerdict verdict(bound, Bound::kMin);
  double nearest = kInfinity;
  if (part.centers.size() < 2) return verdict.finish(nearest);
  const Neighbours neighbours(part.centers);
  for (const Point center : part.centers) {
    const double distance = neighbours.nearest(center, 2)[1].distance;
    nearest = std::min(nearest, distance);
    if (verdict.breaks(distance)) verdict.mark(center);
  }
  return verdict.finish(nearest);
}

struct SpacingSettings final : LimitSettings<Bound::kMin> {
  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    return {std::make_shared<SpacingLimit>(bound, context.model.scales.origin),
            {},
            checked_by(check_spacing)};
  }
};

}  // namespace

const LossType SpacingLimit::kType{"spacing", "A limit on the distance between centers.",
                                   new_settings<SpacingSettings>, /*is_limit=*/true};

}  // namespace bumpfit
