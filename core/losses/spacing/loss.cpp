#include "core/losses/spacing/loss.hpp"

#include <algorithm>

#include "core/geometry/neighbours.hpp"

namespace bumpfit {

const LossType SpacingLimit::kType{.name = "spacing",
                                   .about = "A limit on the distance between centers.",
                                   .settings = new_settings<LimitSettings<SpacingLimit>>,
                                   .is_limit = true,
                                   .relaxes = true,
                                   .reads_bumps = true};

LossCheck SpacingLimit::check(double bound, const Part& part) {
  LimitVerdict verdict(bound, kIsUpper);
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

}  // namespace bumpfit
