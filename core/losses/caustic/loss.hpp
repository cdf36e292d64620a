// The caustic loss: one of three losses over the optics, and the room that the top needs under it.
#pragma once

#include <variant>

#include "core/losses/caustic/clearance.hpp"
#include "core/losses/caustic/photograph/loss.hpp"
#include "core/losses/caustic/picture/loss.hpp"
#include "core/losses/caustic/spots/loss.hpp"

namespace bumpfit {

struct CausticLoss final : Loss {
  static const LossType kType;

  /// A smooth surface that is designed for a picture has the first. Spots and the creases of
  /// lenslets have the second.
  using OfLight = std::variant<PictureLoss, SpotLoss, PhotographLoss>;

  OfLight light;
  Clearance clearance;

  CausticLoss(OfLight of_light, Clearance room)
      : light(std::move(of_light)), clearance(std::move(room)) {}

  [[nodiscard]] Stiffness stiffness(LossForm form) const override {
    return std::visit([&](const auto& own) { return own.stiffness(form); }, light);
  }

  template <class Exec, class Real>
  class Operator final : public LossOperator<Real> {
   public:
    Operator(Exec& exec, const CausticLoss& loss, double weight)
        : exec_(exec),
          stiffness_(loss.clearance.stiffness),
          weight_(weight),
          floor_(upload(exec, loss.clearance.floor)),
          parts_(allocate<double>(exec, 2)) {
      std::visit(
          [&]<class Kind>(const Kind& own) {
            light_ =
                std::make_unique<typename Kind::template Operator<Exec, Real>>(exec, own, weight);
          },
          loss.light);
    }

    void set_form(LossForm form) override { light_->set_form(form); }

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
      if (floor_.view().size() == 0) return light_->evaluate(displacement, gradient, value);
      light_->evaluate(displacement, gradient, parts_.view().first(1));
      exec_.sum(displacement.size(),
                ClearanceKernel<Real>{floor_.view(), stiffness_, weight_, displacement, gradient},
                parts_.view().slice(1, 1));
      block_sum(exec_, parts_.view(), 2, value);
    }

   private:
    Exec& exec_;
    double stiffness_, weight_;
    Buffer<Exec, float> floor_;
    Buffer<Exec, double> parts_;
    std::unique_ptr<LossOperator<Real>> light_;
  };
};

}  // namespace bumpfit
