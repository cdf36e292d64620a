// Which bumps are smooth enough across a box for a polynomial, a patch, to stand for them.
#pragma once

#include "core/field/field.hpp"
#include "core/field/pair.hpp"
#include "core/field/tile_tree.hpp"

namespace bumpfit {

/// A patch has up to this many terms along each axis, and as many samples.
inline constexpr std::size_t kMostTerms = 16;
static_assert(kMostTerms * kMostTerms == kTileSize, "a box's samples are evaluated as one tile");

/// kMostTerms resolve a Gaussian over a box of at most this half size, in standard deviations.
inline constexpr double kWidestHalf = 2.2;

/// A patch's samples lie at these shares of its half size, along each axis.
inline const std::array<float, kMostTerms>& sample_places() {
  static const std::array<float, kMostTerms> places = [] {
    std::array<float, kMostTerms> cosines{};
    for (std::size_t i = 0; i < kMostTerms; ++i)
      cosines[i] = static_cast<float>(std::cos(kPi * (static_cast<double>(i) + 0.5) / kMostTerms));
    return cosines;
  }();
  return places;
}

struct PatchRule {
  bool applies = false;  ///< Only a sum of Gaussians or of inverse quadratics has patches.
  bool has_poles = false;

  static PatchRule of(const FieldShape& shape) {
    const bool has_poles = shape.profile == kProfileId<InverseQuadratic>;
    return {shape.reduce == Reduce::kSum && (has_poles || shape.profile == kProfileId<Gaussian>),
            has_poles};
  }

  /// Returns, for each axis, the inverse variance of a Gaussian that is as hard to interpolate.
  [[nodiscard]] BUMPFIT_INLINE Point squared_sharpness(const BumpFrame& frame,
                                                       const Box& box) const {
    const Point u = frame.u_axis;
    const Point v = frame.v_axis;
    const Point own{u.x * u.x + v.x * v.x, u.y * u.y + v.y * v.y};
    return has_poles ? 6 / (1 + squared_gap(frame, box)) * own : own;
  }

  /// A bump that is smooth across a box is also smooth across every box inside it.
  [[nodiscard]] BUMPFIT_INLINE bool is_smooth(const BumpFrame& frame, const Box& box) const {
    if (!applies) return false;
    const Point own = squared_sharpness(frame, box);
    const Point half = 0.5 * box.size();
    return max_of(own.x * half.x * half.x, own.y * half.y * half.y) <= kWidestHalf * kWidestHalf;
  }
};

}  // namespace bumpfit
