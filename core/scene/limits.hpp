// From a limit of manufacture and a surface to the data of its loss.
#pragma once

#include "core/loss/limit_loss.hpp"
#include "core/scene/lit_surface.hpp"

namespace bumpfit {

LimitLoss<SlopeGauge> make_slope_limit(const LitSurface& surface, double degrees);

/// Without faces it holds every point.
LimitLoss<DepthGauge> make_depth_limit(const LitSurface& surface, double depth);

/// It has gauges only on faces that move and have three neighbours that do.
LimitLoss<HollowGauge> make_tool_limit(const LitSurface& surface, double radius);

}  // namespace bumpfit
