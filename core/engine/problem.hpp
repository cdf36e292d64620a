// Everything that stays the same during a run, as the engines need it.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/field/field.hpp"
#include "core/loss/loss.hpp"

namespace bumpfit {

struct Problem {
  std::vector<Point> points;  ///< the moving vertices, from scales.origin, in tile_order
  Scales scales;
  FieldShape shape;
  Bounds bounds;
  std::vector<Loss> losses;

  [[nodiscard]] BumpRules rules() const {
    return {scales, bounds, shape.stretch, shape.profile == kProfileId<SphericalCap>};
  }

  [[nodiscard]] StepRules step_rules() const;
  [[nodiscard]] Stiffness stiffness(double blur) const;
  /// Whether any loss has a smoother form to steer by.
  [[nodiscard]] bool can_blur() const;

  [[nodiscard]] bool acts_on_centers() const {
    return std::ranges::any_of(
        losses, [](const Loss& loss) { return std::holds_alternative<SpacingLoss>(loss.term); });
  }

  /// The weighted sum of one value per loss.
  [[nodiscard]] double objective(std::span<const double> values) const {
    double sum = 0;
    for (std::size_t k = 0; k < losses.size(); ++k) sum += losses[k].weight * values[k];
    return sum;
  }

  /// The first height loss that has any weight, or null.
  [[nodiscard]] const HeightLoss* leading_height_loss() const {
    for (const Loss& loss : losses) {
      if (loss.height() != nullptr && loss.weight > 0) return loss.height();
    }
    return nullptr;
  }

  /// An engine can then do forward, loss and backward in one pass.
  [[nodiscard]] bool has_one_height_loss() const {
    return losses.size() == 1 && losses[0].height() != nullptr;
  }
};

}  // namespace bumpfit
