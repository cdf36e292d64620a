#include "core/losses/stock/loss.hpp"

#include <fmt/format.h>

namespace bumpfit {

const LossType StockLimit::kType{
    .name = "stock", .read = LimitSettings<StockLimit>::read, .is_limit = true, .softens = true};

std::shared_ptr<const Loss> StockLimit::make(double stock, const LossContext& context) {
  // The penalty yields by up to 2% and stock does not, so the optimizer aims at this share.
  constexpr double kAimedShare = 0.97;
  require_faces_for_limit(context);
  const MovingSurface& surface = context.surface;
  const std::optional<double> underside = context.fixed_underside   ? context.fixed_underside
                                          : context.solid_thickness ? std::nullopt
                                                                    : surface.underside;
  if (!underside && !context.solid_thickness)
    context.fail("", R"(a sheet has no underside; add "export": {"solid": {"thickness": 3}})");
  if (context.solid_thickness >= stock)
    context.fail(".max",
                 "leaves no room above export.solid.thickness; lower that, or use thicker stock");
  const double room = kAimedShare * (stock - (underside ? 0 : context.solid_thickness.value_or(0)));
  auto limit = std::make_shared<StockLimit>(stock, depth_gauges(room, surface, underside),
                                            surface.moving_points,
                                            Stiffness{std::pow(2 * surface.rise / room, 2)});
  limit->slab_underside = surface.underside;
  return limit;
}

LossCheck StockLimit::check(const Part& part, Notes&) const {
  // A slab's own underside gives way to that of the solid that is exported beside it.
  const std::optional<double> own = part.top.underside;
  const double underside =
      own && !(part.exports_solid && own == slab_underside) ? *own : part.exported_underside;
  LimitVerdict verdict(bound, kIsUpper, 0);
  verdict.mark_corners(part.top, [&](const Triangle&, Index vertex) {
    return part.top.heights[vertex] - underside;
  });
  return verdict.finish(part.top.height_range().high - underside);
}

std::vector<Instruction> StockLimit::instructions(double, Axis, const std::string& units) const {
  return {{"Stock", fmt::format("The part is designed for stock {:.4g}{} thick.", bound, units)}};
}

}  // namespace bumpfit
