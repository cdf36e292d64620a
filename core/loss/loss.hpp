// The list of losses. Each is a struct with its data, a kType, a stiffness(blur) and a Stage<Exec,
// Real>.
#pragma once

#include <memory>
#include <variant>

#include "core/loss/caustic_loss.hpp"
#include "core/loss/height_loss.hpp"
#include "core/loss/limit_loss.hpp"
#include "core/loss/relief_loss.hpp"
#include "core/loss/smoothness_loss.hpp"
#include "core/loss/spacing_loss.hpp"

namespace bumpfit {

template <class... Plain>
struct LossList {
  template <class... Others>
  using Or = std::variant<Others..., Plain...>;
  template <class... Others>
  using SettingsOr = std::variant<Others..., typename Plain::Settings...>;
};

/// The losses that need no file. Each has `Settings`, whose make(const Sheet&) gives the loss or
/// throws std::invalid_argument.
using PlainLosses = LossList<SmoothnessLoss>;

struct Loss {
  PlainLosses::Or<HeightLoss, CausticLoss, ReliefLoss, LimitLoss<SlopeGauge>, LimitLoss<DepthGauge>,
                  LimitLoss<HollowGauge>, SpacingLoss>
      term;
  double weight = 1;

  [[nodiscard]] std::string_view type() const {
    return std::visit([](const auto& loss) { return loss.kType; }, term);
  }
  [[nodiscard]] const HeightLoss* height() const { return std::get_if<HeightLoss>(&term); }
  [[nodiscard]] bool is_limit() const {
    return std::visit(
        [](const auto& loss) {
          return requires { loss.kIsLimit; };
        },
        term);
  }
  [[nodiscard]] bool shows_picture() const {
    return std::holds_alternative<CausticLoss>(term) || std::holds_alternative<ReliefLoss>(term);
  }
};

template <class Real, class Exec>
std::unique_ptr<LossStage<Real>> make_stage(Exec& exec, const Loss& loss) {
  return std::visit(
      [&]<class Term>(const Term& term) -> std::unique_ptr<LossStage<Real>> {
        return std::make_unique<typename Term::template Stage<Exec, Real>>(exec, term, loss.weight);
      },
      loss.term);
}

}  // namespace bumpfit
