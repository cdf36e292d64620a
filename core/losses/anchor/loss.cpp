#include "core/losses/anchor/loss.hpp"

#include "core/base/keys.hpp"

namespace bumpfit {
namespace {

struct AnchorSettings final : LossSettings {
  std::optional<double> length;

  void declare(Keys& keys, LossSpec&) override {
    keys("length", length, as::kPositive, "A field of this height everywhere costs 1.");
  }

  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    // Under a relief this share of the surface's size leaves it about as deep as a coin's.
    constexpr double kUsualShare = 0.02;
    return {std::make_shared<AnchorLoss>(
        context.model.scales, length.value_or(kUsualShare * std::sqrt(context.domain.area)))};
  }
};

}  // namespace

const LossType AnchorLoss::kType{"anchor", "Stay near the base.", new_settings<AnchorSettings>};

}  // namespace bumpfit
