#include "core/setup/wrap.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/geometry/orientation.hpp"

namespace bumpfit {
namespace {

Chart checked_texture_chart(const Spec& spec, const Mesh& part, const std::vector<bool>& faces,
                            std::span<const Index> welded) {
  const auto fail = [&](const char* problem) {
    throw InputError(
        spec.name,
        fmt::format(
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

}  // namespace

void check_wrap_keys(const Spec& spec) {
  if (spec.mesh.wrap && spec.exports.solid && spec.exports.solid->has_step)
    throw InputError(
        spec.name,
        R"(export.solid.formats: a part under mesh.wrap has no "step"; use "stl" or "obj")");
}

std::optional<LossSpec> anchor_for(const Spec& spec, Notes& notes) {
  if (!spec.mesh.wrap || !spec.any(&LossType::drifts) || spec.has(Target::kHeights))
    return std::nullopt;
  const Document entry(nlohmann::json{{"type", "anchor"}});
  LossSpec anchor = read_loss(Node(entry));
  if (std::ranges::count(spec.losses, anchor.type, &LossSpec::type) > 0) return std::nullopt;
  notes.remarks.emplace_back("an anchor is added to the losses, so that the part keeps its shape");
  return anchor;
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
  const bool drifts = fits && spec.any(&LossType::drifts);
  if (keys.wrap || keys.refuses_wrap || keys.grid || !(replaces || drifts)) return;
  const bool closed = is_closed(part);
  if (replaces && closed && keys.select == Selection::kAll) {
    throw InputError(spec.name, R"(field.mode: "replace" on all of a closed mesh leaves it no )"
                                R"(thickness; set mesh.select to "top", or set mesh.wrap)");
  }
  const bool is_own_target = std::ranges::any_of(
      spec.losses, [&](const LossSpec& loss) { return loss.target.name == keys.file.name; });
  // Such a loss says what the heights are to be, unless it was meant for another mesh.
  const bool has_heights =
      (spec.has(Target::kHeights) || spec.has(Target::kFunction)) && (fits || !keys.is_replaced);
  if (is_own_target || has_heights || !is_curved(part, faces, keys.up.value())) return;
  throw InputError(
      spec.name,
      fmt::format(R"({} would flatten the mesh, which is curved; set mesh.wrap to "plane", )"
                  R"("cylinder" or "uv" to keep its shape, or to "none" to have it flattened)",
                  replaces ? R"(field.mode: "replace")" : "losses: a relief"));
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
    throw InputError(
        spec.name,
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
    throw InputError(
        spec.name,
        R"(mesh.wrap: no vertex can move, since each touches a face that stays; add "refine": {"edge": LENGTH} to mesh, or shorten that edge)");
  return wrap;
}

}  // namespace bumpfit
