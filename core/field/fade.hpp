// The fade of a field towards the faces that stay, as a differentiable layer.
#pragma once

#include "core/base/transfer.hpp"
#include "core/field/field.hpp"

namespace bumpfit {

/// Draws each value towards `rest`, so that it keeps its share of the distance.
template <class Real>
struct FadeKernel {
  View<const float> shares;
  Real rest;
  View<Real> values;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    values.set(i, rest + shares[i] * (values[i] - rest));
  }
};

/// Both calls work in place, and do nothing if the model has no fade.
template <class Exec, class Real>
class FadeLayer {
 public:
  FadeLayer(Exec& exec, const FieldModel& model)
      : exec_(exec),
        shares_(upload(exec, model.fade)),
        rest_(static_cast<Real>(-model.scales.datum / model.scales.height)) {}

  void forward(View<Real> displacement) { scale(rest_, displacement); }
  void pull_back(View<Real> gradient) { scale(0, gradient); }

 private:
  void scale(Real rest, View<Real> values) {
    if (shares_.view().size() == 0) return;
    exec_.for_each(values.size(), FadeKernel<Real>{shares_.view(), rest, values});
  }

  Exec& exec_;
  Buffer<Exec, float> shares_;
  Real rest_;  ///< The field is 0 at this displacement.
};

}  // namespace bumpfit
