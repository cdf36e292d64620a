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
        on_grid_.emplace(exec, model, std::span(levels_).first(min_of(levels_.size(), kGridLevels)),
                         *grid);
    }
    if (!on_grid_) at_points_.emplace(exec, model, levels_[0]);
  }

  [[nodiscard]] const std::vector<DetailLevel>& levels() const { return levels_; }

  /// Returns the levels that the calls below need for a pyramid that is 0 on all finer than
  /// `finest`.
  [[nodiscard]] std::span<const DetailLevel> levels_from(std::size_t finest) const {
    return std::span(levels_).subspan(on_grid_ ? min_of(finest, kGridLevels - 1) : 0);
  }

  /// Sets `displacement` to `base`, which may be the same array, plus the first of `levels`.
  void forward(std::span<const DetailLevel> levels, View<const Real> pyramid, View<const Real> base,
               View<Real> displacement) {
    if constexpr (kIsFast) {
      if (on_grid_) on_grid_->forward(levels_.size() - levels.size(), pyramid, base, displacement);
    }
    if (at_points_) at_points_->forward(pyramid, base, displacement);
  }

  /// Sets the gradient by each of `levels`, and leaves their borders as they are, which must be 0.
  void pull_back(std::span<const DetailLevel> levels, View<const Real> displacement_gradient,
                 View<Real> gradient) {
    if constexpr (kIsFast) {
      if (on_grid_)
        on_grid_->pull_back(levels_.size() - levels.size(), displacement_gradient, gradient);
    }
    if (at_points_) at_points_->pull_back(displacement_gradient, gradient);
    collapse_adjoint(exec_, levels, gradient);
  }

 private:
  /// The reference engine, in double, takes no short cut.
  static constexpr bool kIsFast = std::is_same_v<Real, float>;
  /// A coarser start than these would save little more, and leave too few items for the threads.
  static constexpr std::size_t kGridLevels = 3;

  Exec& exec_;
  std::vector<DetailLevel> levels_;
  std::optional<DetailOnGrid<Exec>> on_grid_;
  std::optional<DetailAtPoints<Exec, Real>> at_points_;
};

}  // namespace bumpfit
