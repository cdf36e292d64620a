// Snell's law for light that travels up through a lens and leaves by a sloping face.
#pragma once

#include "core/math/portable.hpp"

namespace bumpfit {

/// With s the face's slope, the ray goes on at `bend` * s sideways per unit of height.
/// The derivatives are by |s|^2.
template <class T>
struct Refraction {
  T bend, bend_slope;
  T passed, passed_slope;  ///< the share of the light that leaves
  T excess, excess_slope;  ///< in [0, 1): how far the face is beyond total reflection
};

/// Exact up to 98% of the critical |s|^2. From there the light fades out, so that a loss of it is
/// continuous and has a gradient.
template <class T>
BUMPFIT_INLINE Refraction<T> refract(T squared_slope, T ior) {
  const T one(1);
  const T zero(0);
  const auto fade_from = T(0.98);
  const T fade(50);
  const T to_critical = ior * ior - one;
  const T steepness = to_critical * squared_slope;
  const T held = min_of(squared_slope, fade_from / to_critical);
  const T root = square_root(one - to_critical * held);
  const T inverse = one / (mul_add(ior, held, root) * root);
  const T bend = (ior - root) * root * inverse;
  const auto is_clear = steepness < fade_from;
  const T calm = one / max_of(steepness, fade_from);
  return {
      bend,
      choose(is_clear, (T(0.5) * to_critical * (one + bend) - bend * ior * root) * inverse, zero),
      clamped(fade * (one - steepness), zero, one),
      choose(is_clear, zero, choose(steepness < one, -(fade * to_critical), zero)),
      choose(is_clear, zero, one - fade_from * calm),
      choose(is_clear, zero, fade_from * to_critical * calm * calm)};
}

}  // namespace bumpfit
