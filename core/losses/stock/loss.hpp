// A limit on the whole height of the part, from its underside to its highest point.
#pragma once

#include "core/losses/depth/loss.hpp"

namespace bumpfit {

struct StockLimit final : GaugeLimit<DepthGauge> {
  static const LossType kType;
  static constexpr bool kIsUpper = true;

  using GaugeLimit::GaugeLimit;
  static std::shared_ptr<const Loss> make(double stock, const LossContext& context);
  static LossCheck check(double bound, const Part& part);
  static Instruction instruction(double bound);
};

}  // namespace bumpfit
