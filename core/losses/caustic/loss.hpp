// The caustic loss: one of four losses over the optics, and the room that the top needs under it.
#pragma once

#include <variant>

#include "core/losses/caustic/patch/loss.hpp"
#include "core/losses/caustic/photograph/loss.hpp"
#include "core/losses/caustic/picture/loss.hpp"
#include "core/losses/caustic/spots/loss.hpp"

namespace bumpfit {

/// It keeps the top of a part above its underside.
struct Clearance {
  /// This is the least displacement of each point. It is empty without an underside.
  std::vector<float> floor;
  double stiffness = 0;
};

/// Returns the cost of a vertex that sinks too near the underside, and adds its gradient.
template <class T>
struct ClearanceKernel {
  View<const float> floor;
  double stiffness, weight;
  View<const T> displacement;
  View<T> gradient;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const double depth = floor[i] - displacement[i];
    if (depth <= 0) return 0;
    gradient.add(i, static_cast<T>(-2 * weight * stiffness * depth));
    return stiffness * depth * depth;
  }
};

struct CausticLoss final : Loss {
  static const LossType kType;

  /// A smooth surface that is designed for a picture has the first. Spots and the creases of
  /// lenslets have the second, and a lens over a near lamp has the last.
  using OfLight = std::variant<PictureLoss, SpotLoss, PhotographLoss, PatchLoss>;

  OfLight light;
  Clearance clearance;

  CausticLoss(OfLight of_light, Clearance room)
      : light(std::move(of_light)), clearance(std::move(room)) {}

  [[nodiscard]] Stiffness stiffness(LossForm form) const override {
    return std::visit([&](const auto& own) { return own.stiffness(form); }, light);
  }

  template <class Real, class Exec>
  std::unique_ptr<LossOperator<Real>> light_on(Exec& exec, double weight) const {
    const auto make = [&]<class Kind>(const Kind& own) -> std::unique_ptr<LossOperator<Real>> {
      return std::make_unique<OperatorOf<Kind, Exec, Real>>(exec, own, weight);
    };
    return std::visit(make, light);
  }

  template <class Exec, class Real>
  struct Operator {
    Exec& exec;
    const CausticLoss& loss;
    double weight;
    std::unique_ptr<LossOperator<Real>> light = loss.template light_on<Real>(exec, weight);
    Buffer<Exec, float> floor = upload(exec, loss.clearance.floor);
    Buffer<Exec, double> parts = allocate<double>(exec, 2);

    void set_form(LossForm form) { light->set_form(form); }

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
      if (loss.clearance.floor.empty()) return light->evaluate(displacement, gradient, value);
      light->evaluate(displacement, gradient, parts.view().first(1));
      exec.sum(displacement.size(),
               ClearanceKernel<Real>{floor.view(), loss.clearance.stiffness, weight, displacement,
                                     gradient},
               parts.view().slice(1, 1));
      block_sum(exec, parts.view(), 2, value);
    }
  };
};

}  // namespace bumpfit
