// Snell's law at a face, and the law of reflection as its case with an index of -1.
#pragma once

#include "core/base/portable.hpp"

namespace bumpfit {

/// The derivatives are by the squared tangent of the angle of incidence.
template <class T>
struct Refraction {
  T root, root_derivative;      ///< the cosine of the angle out, over that of the angle in
  T passed, passed_derivative;  ///< the share of the light that leaves, as transmittance() has it
  T excess, excess_derivative;  ///< in [0, 1): how far the face is beyond total reflection
};

template <class T>
struct Transmittance {
  T value, derivative;
};

/// Returns Fresnel's share of unpolarized light that crosses a face either way, over the share that
/// crosses it squarely, since an even loss changes no picture. `root` is the cosine in air over
/// that in the part, and the derivative is by it.
template <class T>
BUMPFIT_INLINE Transmittance<T> transmittance(T root, T ior) {
  const T one(1);
  const T product = ior * root;
  const T s = ior + root;
  const T p = one + product;
  const T both = one / (s * p);
  const T scale = T(0.5) * (ior + one) * (ior + one) * both * both;
  const T s_square = s * s;
  const T p_square = p * p;
  return {scale * root * (s_square + p_square),
          scale * both * mul_add(ior - root, p * p_square, (one - product) * s * s_square)};
}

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
  const T root_derivative = choose(is_clear, T(-0.5) * to_critical / root, zero);
  const Transmittance<T> fresnel = transmittance(root, absolute(ior));
  return {root,
          root_derivative,
          fresnel.value * clamped(fade * (one - steepness), zero, one),
          choose(is_clear, fresnel.derivative * root_derivative,
                 choose(steepness < one, -(fade * to_critical) * fresnel.value, zero)),
          choose(is_clear, zero, one - fade_from * calm),
          choose(is_clear, zero, fade_from * to_critical * calm * calm)};
}

}  // namespace bumpfit
