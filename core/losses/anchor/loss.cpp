#include "core/losses/anchor/loss.hpp"

namespace bumpfit {
namespace {

struct AnchorSettings final : LossSettings {
  std::optional<double> length;

  static std::shared_ptr<const LossSettings> read(const Node& entry) {
    entry.allow_keys({"type", "weight", "length"});
    auto settings = std::make_shared<AnchorSettings>();
    entry.read("length", settings->length, &Node::positive);
    return settings;
  }

  void write(Json& json) const override { put(json, "length", length); }

  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    // Under a relief this share of the surface's size leaves it about as deep as a coin's.
    constexpr double kUsualShare = 0.02;
    return {std::make_shared<AnchorLoss>(
        context.model.scales, length.value_or(kUsualShare * std::sqrt(context.domain.area)))};
  }
};

}  // namespace

const LossType AnchorLoss::kType{.name = "anchor", .read = AnchorSettings::read};

}  // namespace bumpfit
