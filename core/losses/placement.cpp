#include "core/losses/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"

namespace bumpfit {
namespace {

Point cells_of(const Raster& raster) {
  return {static_cast<double>(raster.columns - 1), static_cast<double>(raster.rows - 1)};
}

Placement overridden(const PlacementKeys& keys, const Placement& own) {
  return {keys.origin.value_or(own.origin), keys.spacing.value_or(own.spacing)};
}

}  // namespace

void PlacementKeys::read(const Node& entry) {
  entry.read("spacing", spacing, &Node::positive_pair);
  entry.read("origin", origin, &Node::point);
}

void PlacementKeys::write(Json& entry) const {
  put(entry, "spacing", spacing);
  put(entry, "origin", origin);
}

Grid PlacementKeys::implied_grid(const Raster& target) const {
  const auto [corner, step] = overridden(*this, target.placement.value_or(Placement{{}, {1, 1}}));
  return {{step.x * cells_of(target).x, step.y * cells_of(target).y},
          corner,
          target.columns,
          target.rows};
}

Placement PlacementKeys::place(const Raster& target, const LossContext& context) const {
  constexpr double kVisibleDistortion = 1.02;
  const Placement fitted = stretched_over(target, context.domain.box);
  const double distortion =
      std::max(fitted.spacing.x / fitted.spacing.y, fitted.spacing.y / fitted.spacing.x);
  if (!spacing && !target.placement && distortion > kVisibleDistortion) {
    context.notes.warnings.push_back(fmt::format(
        "{}: its {} x {} samples are stretched {:.3g} to 1 to cover the mesh; give \"spacing\" to "
        "keep their shape",
        context.entry().target.name, target.columns, target.rows, distortion));
  }
  return overridden(*this, target.placement.value_or(fitted));
}

Placement stretched_over(const Raster& raster, const Box& box) {
  return {box.low, {box.size().x / cells_of(raster).x, box.size().y / cells_of(raster).y}};
}

std::optional<Raster> mask_of(const LossContext& context) {
  const Input& input = context.entry().mask;
  if (input.name.empty()) return std::nullopt;
  const auto* given = std::get_if<Raster>(&input.data);
  if (given == nullptr) context.fail(".mask", "holds no raster");
  Raster mask = *given;
  std::ranges::replace_if(
      mask.values, [](double v) { return std::isnan(v); }, 0);
  const double most = std::ranges::max(mask.values);
  if (most == 0 || std::ranges::min(mask.values) < 0)
    throw InputError(input.name, "a mask holds weights of 0 or more, and not only 0");
  for (double& weight : mask.values) weight /= most;
  return mask;
}

std::vector<double> weights_of_samples(const Raster& mask, const Raster& target,
                                       const LossContext& context) {
  if (mask.columns == target.columns && mask.rows == target.rows) return mask.values;
  context.notes.warnings.push_back(
      fmt::format("{}: its {} x {} samples are stretched over the target's {} x {}",
                  context.entry().mask.name, mask.columns, mask.rows, target.columns, target.rows));
  const Placement placement = stretched_over(mask, {{}, cells_of(target)});
  return mapped(places_of({target.columns, target.rows, {}, false, Placement{{}, {1, 1}}}),
                [&](Point p) { return sample(mask, placement, p); });
}

}  // namespace bumpfit
