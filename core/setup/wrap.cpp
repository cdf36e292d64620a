#include "core/setup/wrap.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/geometry/orientation.hpp"

namespace bumpfit {
namespace {

Chart checked_texture_chart(const Spec& spec, const Mesh& part, const std::vector<bool>& faces,
                            std::span<const Index> welded) {
  const auto fail = [&](const char* problem) {
    spec.fail(fmt::format(
        R"(mesh.wrap: "uv" needs texture coordinates, but {}; unwrap it, or use "plane" or "cylinder")",
        problem));
  };
  if (part.corner_textures.empty()) fail("the mesh has none");
  for (std::size_t f = 0; f < faces.size(); ++f) {
    for (Index k = part.face_starts[f]; faces[f] && k < part.face_starts[f + 1]; ++k) {
      if (part.corner_textures[k] == kNoIndex) fail("some of the faces that move have none");
    }
  }
  Chart chart = texture_chart(part, faces, welded);
  if (!is_finite(chart.scale)) fail("those of the mesh cover no area");
  return chart;
}

/// Returns the first loss that would bend a curved part as a whole, or null.
const LossSpec* bending_loss(const Spec& spec) {
  const auto found = std::ranges::find_if(
      spec.losses, [](const LossSpec& loss) { return loss.settings->restraint(); });
  return found == spec.losses.end() ? nullptr : &*found;
}

}  // namespace

std::optional<LossSpec> restraint_for(const Spec& spec, Notes& notes) {
  const LossSpec* bending = bending_loss(spec);
  if (!spec.mesh.wrap || bending == nullptr || spec.any(&LossSpec::has_heights))
    return std::nullopt;
  const LossType* type = bending->settings->restraint();
  if (std::ranges::count(spec.losses, type, &LossSpec::type) > 0) return std::nullopt;
  notes.remarks.push_back(
      fmt::format(R"("{}" is added to the losses, so that the part keeps its shape)", type->name));
  return LossSpec{type, type->settings(nullptr)};
}

MeshSpec with_axis(MeshSpec keys, const std::string& config_name, const Mesh& part,
                   const std::vector<bool>& faces, Notes& notes) {
  if (const AxisLine* line = keys.axis ? std::get_if<AxisLine>(&*keys.axis) : nullptr) {
    if (!keys.up) keys.up = nearest_axis(line->direction);
    // Half of a unit direction lies along its nearest axis, at the least.
    if (!(2 * std::abs(line->direction[component(*keys.up)]) > length(line->direction)))
      throw InputError(config_name, R"(mesh.axis: its direction lies across mesh.up; remove "up")");
  }
  if (keys.axis && keys.up) return keys;
  const AxisLine fitted = fit_axis(part, faces, keys.up);
  keys.up = nearest_axis(fitted.direction);
  if (keys.axis) return keys;
  keys.chose_axis = true;
  keys.axis = fitted;
  if (fitted.direction == space_point({}, 1, *keys.up))
    keys.axis = plane_point(fitted.point, *keys.up);
  notes.remarks.push_back(fmt::format("the wall's axis runs through ({:.5g}) along ({:.5g})",
                                      fmt::join(fitted.point, ", "),
                                      fmt::join(fitted.direction, ", ")));
  return keys;
}

Cylinder cylinder_of(const MeshSpec& keys) {
  const Axis up = keys.up.value();
  const Point* point = std::get_if<Point>(&keys.axis.value());
  return {point != nullptr ? AxisLine{space_point(*point, 0, up), space_point({}, 1, up)}
                           : std::get<AxisLine>(*keys.axis),
          up};
}

void require_wrap(const Spec& spec, bool fits, const Mesh& part, const std::vector<bool>& faces) {
  const MeshSpec& keys = spec.mesh;
  const bool replaces = spec.field.mode == Mode::kReplace;
  const LossSpec* bending = fits ? bending_loss(spec) : nullptr;
  if (keys.wrap || keys.refuses_wrap || keys.grid || !(replaces || bending)) return;
  const bool closed = is_closed(part);
  if (replaces && closed && keys.select == Selection::kAll) {
    spec.fail(R"(field.mode: "replace" on all of a closed mesh leaves it no )"
              R"(thickness; set mesh.select to "top", or set mesh.wrap)");
  }
  const bool is_own_target =
      spec.any([&](const LossSpec& loss) { return loss.target.name == keys.file.name; });
  // Such a loss says what the heights are to be, unless it was meant for another mesh.
  const bool has_heights = spec.any([](const LossSpec& loss) {
    return loss.has_heights() || loss.function;
  }) && (fits || !keys.is_replaced);
  if (is_own_target || has_heights || !is_curved(part, faces, keys.up.value())) return;
  spec.fail(fmt::format(
      R"({} would flatten the mesh, which is curved; set mesh.wrap to "plane", )"
      R"("cylinder" or "uv" to keep its shape, or to "none" to have it flattened)",
      replaces ? R"(field.mode: "replace")" : "losses: a " + std::string(bending->type->name)));
}

Wrap make_wrap(const Spec& spec, Mesh part, const std::vector<bool>& faces, Notes& notes) {
  // By default the fade takes this share of the chart's size, which is 3 mm on a cup.
  constexpr double kFadeShare = 0.02;
  const MeshSpec& keys = spec.mesh;
  const Axis up = keys.up.value();
  std::vector<Index> welded = welded_vertices(part);
  const bool is_round = keys.wrap == WrapKind::kCylinder;
  Chart chart = is_round ? cylinder_chart(part, faces, welded, cylinder_of(keys))
                : keys.wrap == WrapKind::kPlane ? plane_chart(part, faces, welded, up)
                                                : checked_texture_chart(spec, part, faces, welded);
  if (chart.flat.face_count() == 0)
    spec.fail(
        R"(mesh.wrap: the faces that move have no area in this chart; check "up", "axis" and "select")");
  const double sign = is_round ? wall_sign(part, cylinder_of(keys)) : winding_sign(part);
  if (keys.flips) flip_mirrored(chart, sign);
  notes.remarks.push_back(fmt::format("the chart runs from ({:.5g}, {:.5g}) to ({:.5g}, {:.5g})",
                                      chart.box.low.x, chart.box.low.y, chart.box.high.x,
                                      chart.box.high.y));
  const double fade =
      keys.fade.value_or(kFadeShare * std::sqrt(chart.box.size().x * chart.box.size().y));
  Wrap wrap{std::move(part), faces, std::move(welded), std::move(chart), up, sign, fade};
  if (std::ranges::max(wrap.shares) == 0)
    spec.fail(
        R"(mesh.wrap: no vertex can move, since each touches a face that stays; add "refine": {"edge": LENGTH} to mesh, or shorten that edge)");
  return wrap;
}

}  // namespace bumpfit
