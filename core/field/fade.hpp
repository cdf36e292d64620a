// The fade of a field towards the faces that stay.
#pragma once

#include "core/base/view.hpp"

namespace bumpfit {

/// Draws each value towards `rest`, so that it keeps its share of the distance. With a `rest` of 0
/// it is its own adjoint.
template <class Real>
struct FadeKernel {
  View<const float> shares;
  Real rest;
  View<Real> values;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    values.set(i, rest + shares[i] * (values[i] - rest));
  }
};

}  // namespace bumpfit
