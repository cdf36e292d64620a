// A function of rho in [0, 1], stored as cubics on even intervals.
#pragma once

#include "core/base/portable.hpp"
#include "core/base/view.hpp"

namespace bumpfit {

/// It stands for c0 + c1 t + c2 t^2 + c3 t^3, for t in [0, 1] across one interval.
template <class T>
struct Cubic {
  T c0, c1, c2, c3;

  template <class To>
  explicit operator Cubic<To>() const {
    return {static_cast<To>(c0), static_cast<To>(c1), static_cast<To>(c2), static_cast<To>(c3)};
  }
  [[nodiscard]] BUMPFIT_INLINE T value(T t) const {
    return mul_add(mul_add(mul_add(c3, t, c2), t, c1), t, c0);
  }
  [[nodiscard]] BUMPFIT_INLINE T derivative(T t) const {
    return mul_add(mul_add(T(3) * c3, t, T(2) * c2), t, c1);
  }
};

template <class T>
struct TablePlace {
  Cubic<T> cubic;
  T t;
};

template <std::floating_point T>
BUMPFIT_INLINE TablePlace<T> locate(View<const Cubic<T>> table, T rho) {
  const T position = rho * static_cast<T>(table.size());
  const auto last = static_cast<Index>(table.size() - 1);
  // In this form a NaN lands inside the table.
  const Index interval = position < static_cast<T>(last) ? static_cast<Index>(position) : last;
  return {table[interval], position - static_cast<T>(interval)};
}

}  // namespace bumpfit
