#include "core/losses/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/keys.hpp"

namespace bumpfit {
namespace {

Point cells_of(const Raster& raster) {
  return {static_cast<double>(raster.columns - 1), static_cast<double>(raster.rows - 1)};
}

Placement overridden(const PlacementKeys& keys, const Placement& own) {
  return {keys.origin.value_or(own.origin), keys.spacing.value_or(own.spacing)};
}

/// Returns the placement that the raster's file gives. One with only a size starts at `corner`.
std::optional<Placement> own_placement(const PlacementKeys& keys, const Raster& raster,
                                       Point corner) {
  if (!raster.placement || keys.stretches_target) return std::nullopt;
  return raster.metadata.lacks_origin ? Placement{corner, raster.placement->spacing}
                                      : raster.placement;
}

/// Returns the placement of a raster that has no mesh to go by, before `size` scales it.
Placement alone(const PlacementKeys& keys, const Raster& raster) {
  return overridden(keys, own_placement(keys, raster, {}).value_or(Placement{{}, {1, 1}}));
}

Placement sized(const PlacementKeys& keys, const Raster& raster) {
  const Placement own = alone(keys, raster);
  return keys.size ? Placement{keys.origin.value_or(Point{}), keys.resize(raster) * own.spacing}
                   : own;
}

/// A fit needs more than one cell of the mesh under the raster, and of the raster over the mesh.
void require_like_sizes(const Raster& target, const Placement& own, const LossContext& context) {
  const double side = box_of(target, own).longer_side();
  const double mesh_side = context.domain.box.longer_side();
  if (side >= context.domain.spacing && mesh_side >= std::min(own.spacing.x, own.spacing.y) / 2)
    return;
  context.fail(
      ".target",
      fmt::format(
          R"({0} states that it is {1:.4g} wide, but the mesh is {2:.4g} wide; scale it to the )"
          R"(mesh with "size": {3:.6g}, check "units", give "spacing", or cover the mesh with "stretch": ["target"])",
          context.entry().target.name, side, mesh_side, context.domain.box.size().x));
}

}  // namespace

bool coincide(const Box& a, const Box& b) {
  // A mesh's corners may have been rounded by this share of its size.
  constexpr double kRounding = 1e-6;
  return length(a.low - b.low) + length(a.high - b.high) <= kRounding * a.longer_side();
}

Box box_of(const Raster& raster, const Placement& placement) {
  return {placement.origin, placement.origin + Point{placement.spacing.x * cells_of(raster).x,
                                                     placement.spacing.y * cells_of(raster).y}};
}

void require_on_mesh(const Box& target, const LossContext& context, std::string_view keys) {
  const Box& mesh = context.domain.box;
  const double period = context.domain.period;
  const Point apart = target.middle() - mesh.middle();
  const auto covered = [&](double Point::*axis, double distance) {
    const double own = target.size().*axis;
    const double room = mesh.size().*axis;
    return clamped(((own + room) / 2 - std::abs(distance)) / std::min(own, room), 0.0, 1.0);
  };
  const double near = std::abs(wrapped_around(apart.x, period));
  const double along_x =
      covered(&Point::x, near) + (period > 0 ? covered(&Point::x, period - near) : 0);
  if (!context.fits || std::min(along_x, 1.0) * covered(&Point::y, apart.y) >= 0.5) return;
  context.fail("", fmt::format("most of the picture lies beside the mesh, which runs from ({:.5g}, "
                               "{:.5g}) to ({:.5g}, {:.5g}); check {}, or crop the picture",
                               mesh.low.x, mesh.low.y, mesh.high.x, mesh.high.y, keys));
}

bool has_proportions(const Raster& raster, Point size) {
  constexpr double kVisibleDistortion = 0.02;
  // A raster's size may be reckoned between its outer samples, or over all of its pixels.
  return std::ranges::any_of(
      std::array{cells_of(raster), cells_of(raster) + Point{1, 1}}, [&](Point cells) {
        return std::abs(std::log(size.x * cells.y / (size.y * cells.x))) <= kVisibleDistortion;
      });
}

double weight_at(const Raster& mask, Point p) {
  const Placement& placement = mask.placement.value();
  const Box box = box_of(mask, placement);
  const Point inside{Range{box.low.x, box.high.x}.clamp(p.x),
                     Range{box.low.y, box.high.y}.clamp(p.y)};
  const bool is_covered = std::abs(p.x - inside.x) <= placement.spacing.x / 2 &&
                          std::abs(p.y - inside.y) <= placement.spacing.y / 2;
  return is_covered ? sample(mask, placement, inside) : 0;
}

void PlacementKeys::declare(Keys& keys) {
  keys("spacing", spacing, as::kPositivePair, "The distance between a raster's samples.");
  keys("origin", origin, as::kPoint, "The first sample of its last row.");
  keys.flags("stretch", {{"target", &stretches_target}, {"mask", &stretches_mask}},
             "Makes the target cover the mesh, or the mask the target.");
}

double PlacementKeys::resize(const Raster& target) const {
  return size ? *size / box_of(target, {{}, alone(*this, target).spacing}).size().x : 1;
}

Grid PlacementKeys::implied_grid(const Raster& target) const {
  const auto [corner, step] = sized(*this, target);
  return {{step.x * cells_of(target).x, step.y * cells_of(target).y},
          corner,
          target.columns,
          target.rows};
}

Placement PlacementKeys::place(const Raster& target, const LossContext& context) const {
  if (size) return sized(*this, target);
  const Box& mesh = context.domain.box;
  if (const auto own = own_placement(*this, target, mesh.low)) {
    if (!spacing && context.fits) require_like_sizes(target, *own, context);
    return overridden(*this, *own);
  }
  const Placement stretched = stretched_over(target, mesh);
  if (spacing || stretches_target || has_proportions(target, mesh.size()))
    return overridden(*this, stretched);
  const double step = std::min(stretched.spacing.x, stretched.spacing.y);
  const Point corner = mesh.middle() - step / 2 * cells_of(target);
  // The rest of a wall stays as it is, but nothing would hold the rest of a plate.
  if (context.domain.is_chart && context.entry().has_heights())
    return overridden(*this, {corner, {step, step}});
  context.fail(
      "", fmt::format(R"(the {} x {} samples of {} have other proportions than the mesh, which is )"
                      R"({:.4g} x {:.4g}; keep theirs with "spacing": {:.6g} and "origin": )"
                      R"([{:.8g}, {:.8g}], or cover the mesh with "stretch": ["target"])",
                      target.columns, target.rows, context.entry().target.name, mesh.size().x,
                      mesh.size().y, step, corner.x, corner.y));
}

std::optional<MapFrame> frame_at(const Raster& raster, const Placement& placement) {
  if (!raster.placement || raster.metadata.lacks_origin) return std::nullopt;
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

std::vector<double> PlacementKeys::weights_of_samples(const Raster& mask, const Raster& target,
                                                      const LossContext& context) const {
  const std::string& name = context.entry().mask.name;
  const bool is_same = mask.columns == target.columns && mask.rows == target.rows;
  const bool has_place = target.placement && !target.metadata.lacks_origin;
  if (mask.placement && !stretches_mask && (has_place || origin || !is_same)) {
    // Keys that move a target off its own place move its mask with it.
    const Raster at{target.columns,
                    target.rows,
                    {},
                    false,
                    has_place ? target.placement : place(target, context)};
    std::vector<double> weights =
        mapped(places_of(at), [&](Point p) { return weight_at(mask, p); });
    if (std::ranges::max(weights) > 0) return weights;
    context.fail(".mask", name +
                              R"( has a place of its own, where it leaves nothing of the target; )"
                              R"(move it, or lay it over the target with "stretch": ["mask"])");
  }
  if (is_same) return mask.values;
  if (!stretches_mask && !has_proportions(mask, cells_of(target)) &&
      !has_proportions(mask, cells_of(target) + Point{1, 1})) {
    context.fail(".mask",
                 fmt::format(R"(the {} x {} samples of {} have other proportions than the )"
                             R"(target's {} x {}; crop it, or set "stretch": ["mask"])",
                             mask.columns, mask.rows, name, target.columns, target.rows));
  }
  const Placement placement = stretched_over(mask, {{}, cells_of(target)});
  return mapped(places_of({target.columns, target.rows, {}, false, Placement{{}, {1, 1}}}),
                [&](Point p) { return sample(mask, placement, p); });
}

}  // namespace bumpfit
