// The custom loss: a function of the caller's, which runs on the host between the two passes.
#pragma once

#include "core/base/transfer.hpp"
#include "core/losses/entry.hpp"

namespace bumpfit {

/// A caller's function, as one of the field's heights at the problem's points.
class MeshFunction {
 public:
  explicit MeshFunction(const LossContext& context);

  /// Replaces the field's heights by the gradient, and returns the value. Throws InputError.
  double operator()(std::vector<double>& values) const;

 private:
  LossFunction function_;
  std::vector<Index> vertices_;
  std::vector<double> rest_;  ///< These are the heights of all vertices under a field of 0.
  std::string place_;
};

template <class Real>
struct AddGradientKernel {
  View<const Real> addend;
  View<Real> gradient;

  BUMPFIT_INLINE void operator()(std::size_t i) const { gradient.add(i, addend[i]); }
};

class CustomLoss final : public Loss {
 public:
  static const LossType kType;

  /// Probes the function, and leaves what it finds in `hints`.
  CustomLoss(const LossContext& context, Hints& hints);

  [[nodiscard]] Stiffness stiffness(LossForm) const override { return stiffness_; }

  template <class Exec, class Real>
  class Operator final : public LossOperator<Real> {
   public:
    Operator(Exec& exec, const CustomLoss& loss, double weight)
        : exec_(exec), loss_(loss), weight_(weight) {
      exec.forbid_recording();
    }

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
      const Scales& scales = loss_.scales_;
      std::vector<double> values = converted<double>(download(exec_, displacement));
      for (double& height : values) height = scales.datum + scales.height * height;
      const double result = loss_.function_(values);
      for (double& derivative : values) derivative *= weight_ * scales.height;
      addend_.assign(exec_, values.size(), converted<Real>(values));
      exec_.for_each(values.size(), AddGradientKernel<Real>{addend_.view(), gradient});
      exec_.fill(value, result);
    }

   private:
    Exec& exec_;
    const CustomLoss& loss_;
    double weight_;
    Array<Exec, Real> addend_;
  };

 private:
  MeshFunction function_;
  Scales scales_;
  Stiffness stiffness_{1};
};

}  // namespace bumpfit
