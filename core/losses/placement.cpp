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

Box box_of(const Raster& raster, const Placement& placement) {
  return {placement.origin, placement.origin + Point{placement.spacing.x * cells_of(raster).x,
                                                     placement.spacing.y * cells_of(raster).y}};
}

bool overlap(const Box& a, const Box& b) {
  return a.low.x < b.high.x && b.low.x < a.high.x && a.low.y < b.high.y && b.low.y < a.high.y;
}

bool coincide(const Box& a, const Box& b) {
  // A mesh's corners may have been rounded by this share of its size.
  constexpr double kRounding = 1e-6;
  return length(a.low - b.low) + length(a.high - b.high) <= kRounding * a.longer_side();
}

/// Returns the placement that the raster's file gives, where that suits the mesh. A mesh may be in
/// degrees too, or take no account of a world file, as in results of bumpfit 0.1.0.
std::optional<Placement> own_placement(const PlacementKeys& keys, const Raster& raster,
                                       const LossContext& context) {
  const RasterMetadata& metadata = raster.metadata;
  if (!raster.placement || (keys.spacing && keys.origin)) return raster.placement;
  const Box& mesh = context.domain.box;
  const auto box_with = [&](const Placement& own) { return box_of(raster, overridden(keys, own)); };
  const Box box = box_with(*raster.placement);
  if (coincide(mesh, box)) return raster.placement;
  const auto warn = [&](const char* text) {
    context.notes.warnings.push_back(fmt::format("{}: {}", context.entry().target.name, text));
  };
  if (metadata.is_in_degrees) {
    const Placement degrees = metadata.frame.to_map(*raster.placement);
    const Box on_map = box_with(degrees);
    const double halfway = std::sqrt(on_map.longer_side() * box.longer_side());
    if (!coincide(mesh, on_map) &&
        (keys.spacing || !overlap(mesh, on_map) || mesh.longer_side() > halfway))
      return raster.placement;
    warn(
        "the mesh lies on its degrees, so they do not become metres; remove the mesh to change "
        "that");
    return degrees;
  }
  if (!metadata.is_placed_by_sidecar ||
      (overlap(mesh, box) && !coincide(mesh, box_with({{}, {1, 1}}))))
    return raster.placement;
  warn(
      "the mesh does not lie where its world file puts it, so that is ignored, and it is laid over "
      "the mesh");
  return std::nullopt;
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
  const std::optional<Placement> own = own_placement(*this, target, context);
  if (!spacing && !own && distortion > kVisibleDistortion) {
    context.notes.warnings.push_back(fmt::format(
        "{}: its {} x {} samples are stretched {:.3g} to 1 to cover the mesh; give \"spacing\" to "
        "keep their shape",
        context.entry().target.name, target.columns, target.rows, distortion));
  }
  return overridden(*this, own.value_or(fitted));
}

std::optional<MapFrame> frame_at(const Raster& raster, const Placement& placement) {
  if (!raster.placement) return std::nullopt;
  const MapFrame& frame = raster.metadata.frame;
  if (coincide(box_of(raster, placement), box_of(raster, *raster.placement))) return frame;
  if (placement == frame.to_map(*raster.placement)) return MapFrame{frame.system};
  return std::nullopt;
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
