#include "core/design/wrap_keys.hpp"

#include <fmt/format.h>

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
  if (!spec.mesh.wrap) return;
  const auto fail = [&](const std::string& message) { throw InputError(spec.name, message); };
  for (std::size_t k = 0; k < spec.losses.size(); ++k) {
    if (!spec.losses[k].type->wraps) {
      fail(fmt::format(
          "mesh.wrap: a {} loss, as losses.{} is, cannot be wrapped; remove one of them",
          spec.losses[k].type->name, k));
    }
  }
  if (spec.exports.solid && spec.exports.solid->has_step)
    fail(R"(export.solid.formats: a part under mesh.wrap has no "step"; use "stl" or "obj")");
}

void anchor_wrap(Spec& spec, Notes& notes) {
  if (!spec.mesh.wrap || !spec.any(&LossType::drifts) || spec.any(&LossType::holds_base) ||
      spec.any(&LossType::gives_heights))
    return;
  const Document entry(nlohmann::json{{"type", "anchor"}});
  spec.losses.push_back(read_loss(Node(entry)));
  notes.remarks.emplace_back("an anchor is added to the losses, so that the part keeps its shape");
}

Cylinder cylinder_of(const MeshSpec& keys, const Mesh& part) {
  return keys.axis ? Cylinder{keys.up.value(), *keys.axis}
                   : centered_cylinder(part, keys.up.value());
}

Wrap make_wrap(const Spec& spec, Mesh part, const std::vector<bool>& faces, Notes& notes) {
  // By default the fade takes this share of the chart's size, which is 3 mm on a cup.
  constexpr double kFadeShare = 0.02;
  // Less of the chart than this may overlap by rounding, or at a silhouette.
  constexpr double kNoticeableOverlap = 0.01;
  const MeshSpec& keys = spec.mesh;
  const Axis up = keys.up.value();
  std::vector<Index> welded = welded_vertices(part);
  const bool is_round = keys.wrap == WrapKind::kCylinder;
  Chart chart = is_round ? cylinder_chart(part, faces, welded, cylinder_of(keys, part))
                : keys.wrap == WrapKind::kPlane ? plane_chart(part, faces, welded, up)
                                                : checked_texture_chart(spec, part, faces, welded);
  if (chart.flat.face_count() == 0)
    throw InputError(
        spec.name,
        R"(mesh.wrap: the faces that move have no area in this chart; check "up" and "select")");
  if (const double share = overlapping_share(chart); share > kNoticeableOverlap) {
    notes.warnings.push_back(fmt::format(
        "mesh.wrap: the chart overlaps itself in {:.0f}% of its area, so a bump there shows in "
        R"(several places; choose fewer faces with "select", or another chart)",
        100 * share));
  }
  notes.remarks.push_back(fmt::format("the chart runs from ({:.5g}, {:.5g}) to ({:.5g}, {:.5g})",
                                      chart.box.low.x, chart.box.low.y, chart.box.high.x,
                                      chart.box.high.y));
  const double sign = is_round ? wall_sign(part, cylinder_of(keys, part)) : winding_sign(part);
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
