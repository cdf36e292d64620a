// A number with its derivative in one direction. It gives a profile's second derivatives, which
// only the gradient of a slope needs, from the code of its first.
#pragma once

#include "core/base/cubic_table.hpp"

namespace bumpfit {

struct Dual {
  double value = 0;
  double tangent = 0;

  Dual() = default;
  BUMPFIT_INLINE explicit Dual(double constant) : value(constant) {}
  BUMPFIT_INLINE Dual(double own_value, double own_tangent)
      : value(own_value), tangent(own_tangent) {}
};

template <>
struct LaneOf<Dual> {
  using Type = double;
};

BUMPFIT_INLINE Dual operator-(Dual a) { return {-a.value, -a.tangent}; }
BUMPFIT_INLINE Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.tangent + b.tangent}; }
BUMPFIT_INLINE Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.tangent - b.tangent}; }
BUMPFIT_INLINE Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.tangent * b.value + a.value * b.tangent};
}
BUMPFIT_INLINE Dual operator/(Dual a, Dual b) {
  const double inverse = 1 / b.value;
  return {a.value * inverse, (a.tangent - a.value * inverse * b.tangent) * inverse};
}
BUMPFIT_INLINE bool operator<(Dual a, Dual b) { return a.value < b.value; }

BUMPFIT_INLINE Dual mul_add(Dual a, Dual b, Dual c) { return a * b + c; }
BUMPFIT_INLINE Dual min_of(Dual a, Dual b) { return b < a ? b : a; }
BUMPFIT_INLINE Dual max_of(Dual a, Dual b) { return a < b ? b : a; }

/// The root of 0 has no derivative, and gets 0.
BUMPFIT_INLINE Dual square_root(Dual x) {
  const double root = square_root(x.value);
  return {root, root > 0 ? x.tangent / (2 * root) : 0};
}
BUMPFIT_INLINE Dual sine(Dual x) { return {sine(x.value), cosine(x.value) * x.tangent}; }
BUMPFIT_INLINE Dual cosine(Dual x) { return {cosine(x.value), -sine(x.value) * x.tangent}; }
BUMPFIT_INLINE Dual bell(Dual q) {
  const double value = bell(q.value);
  return {value, -0.5 * value * q.tangent};
}

BUMPFIT_INLINE TablePlace<Dual> locate(View<const Cubic<double>> table, Dual rho) {
  const TablePlace<double> place = locate(table, rho.value);
  const Cubic<double>& c = place.cubic;
  return {{Dual(c.c0), Dual(c.c1), Dual(c.c2), Dual(c.c3)},
          {place.t, rho.tangent * static_cast<double>(table.size())}};
}

}  // namespace bumpfit
