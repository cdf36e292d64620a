// The detail as a differentiable layer, from its amplitudes to the displacement of each point and
// back.
#pragma once

#include <optional>

#include "core/field/detail_at_points.hpp"
#include "core/field/detail_on_grid.hpp"

namespace bumpfit {

/// Every view is the caller's, and a pyramid's are levels()[0].end() long. Every point must lie in
/// the lattice's box.
template <class Exec, class Real>
class DetailLayer {
 public:
  DetailLayer(Exec& exec, const FieldModel& model)
      : exec_(exec), levels_(detail_levels(model.shape.detail)) {
    if constexpr (kIsFast) {
      if (const auto grid = lattice_of(model.points); grid && model.shape.detail.period == 0)
        on_grid_.emplace(exec, model, levels_[0], *grid);
    }
    if (!on_grid_) at_points_.emplace(exec, model, levels_[0]);
  }

  [[nodiscard]] const std::vector<DetailLevel>& levels() const { return levels_; }

  /// Sets `displacement` to `base`, which may be the same array, plus the pyramid's finest level.
  void forward(View<const Real> pyramid, View<const Real> base, View<Real> displacement) {
    visit([&](auto& way) { way.forward(pyramid, base, displacement); });
  }

  /// Sets the gradient by every level, and leaves their borders as they are, which must be 0.
  void pull_back(View<const Real> displacement_gradient, View<Real> gradient) {
    visit([&](auto& way) { way.pull_back(displacement_gradient, gradient); });
    collapse_adjoint(exec_, levels_, gradient);
  }

 private:
  /// The reference engine, in double, takes no short cut.
  static constexpr bool kIsFast = std::is_same_v<Real, float>;

  template <class Use>
  void visit(const Use& use) {
    if constexpr (kIsFast) {
      if (on_grid_) use(*on_grid_);
    }
    if (at_points_) use(*at_points_);
  }

  Exec& exec_;
  std::vector<DetailLevel> levels_;
  std::optional<DetailOnGrid<Exec>> on_grid_;
  std::optional<DetailAtPoints<Exec, Real>> at_points_;
};

}  // namespace bumpfit
