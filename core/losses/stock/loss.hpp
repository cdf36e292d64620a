// A limit on the whole height of the part, from its underside to its highest point.
#pragma once

#include "core/losses/depth/loss.hpp"

namespace bumpfit {

struct StockLimit final : GaugeLimit<DepthGauge> {
  static const LossType kType;
  using GaugeLimit::GaugeLimit;
};

}  // namespace bumpfit
