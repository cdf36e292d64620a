#include "core/engine/problem.hpp"

#include <algorithm>

namespace bumpfit {

StepRules Problem::step_rules() const {
  constexpr double kGaussianHalfWidth = 1.1774;
  StepRules result;
  result.bump = rules();
  result.total_weight = 0;
  for (const Loss& loss : losses) result.total_weight += loss.is_limit() ? 0 : loss.weight;
  if (result.total_weight == 0) result.total_weight = 1;
  result.stiffness = stiffness(0);
  result.sigma_per_radius = shape.half_width() / kGaussianHalfWidth;
  result.adds_up = shape.reduce == Reduce::kSum && !result.bump.is_cap;
  result.extent = bounding_box(points);
  const Point size = result.extent.size();
  // Points on a line count as a strip.
  result.area =
      std::max(size.x * size.y, scales.length * scales.length / static_cast<double>(points.size()));
  return result;
}

Stiffness Problem::stiffness(double blur) const {
  Stiffness sum;
  for (const Loss& loss : losses) {
    const Stiffness own =
        std::visit([&](const auto& term) { return term.stiffness(blur); }, loss.term);
    sum.height += loss.weight * own.height;
    sum.slope += loss.weight * own.slope;
    sum.curvature += loss.weight * own.curvature;
  }
  return sum;
}

bool Problem::can_blur() const {
  return std::ranges::any_of(losses, [](const Loss& loss) {
    return loss.weight > 0 && (loss.is_limit() || std::holds_alternative<CausticLoss>(loss.term));
  });
}

}  // namespace bumpfit
