// Snell's law at a face, and the law of reflection as its case with an index of -1.
#pragma once

#include "core/base/portable.hpp"

namespace bumpfit {

/// The derivatives are by the squared tangent of the angle of incidence.
template <class T>
struct Refraction {
  T root, root_derivative;      ///< the cosine of the angle out, over that of the angle in
  T passed, passed_derivative;  ///< the share of the light that leaves
  T excess, excess_derivative;  ///< in [0, 1): how far the face is beyond total reflection
};

/// Exact up to 98% of the critical squared tangent. From there the light fades out, so that a loss
/// of it is continuous and has a gradient.
template <class T>
BUMPFIT_INLINE Refraction<T> refract(T squared_tangent, T ior) {
  const T one(1);
  const T zero(0);
  const auto fade_from = T(0.98);
  const T fade(50);
  const T to_critical = ior * ior - one;
  const T steepness = to_critical * squared_tangent;
  const T root = square_root(one - min_of(steepness, fade_from));
  const auto is_clear = steepness < fade_from;
  const T calm = one / max_of(steepness, fade_from);
  return {root,
          choose(is_clear, T(-0.5) * to_critical / root, zero),
          clamped(fade * (one - steepness), zero, one),
          choose(is_clear, zero, choose(steepness < one, -(fade * to_critical), zero)),
          choose(is_clear, zero, one - fade_from * calm),
          choose(is_clear, zero, fade_from * to_critical * calm * calm)};
}

}  // namespace bumpfit
