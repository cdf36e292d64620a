#include "core/io/export/solid_files.hpp"

#include <fmt/ranges.h>

#include <cfloat>

#include "core/base/memory.hpp"
#include "core/base/parallel.hpp"
#include "core/base/unit_names.hpp"
#include "core/geometry/ball.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/geometry/weld.hpp"
#include "core/io/export/mitsuba_scene.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/setup/wrap.hpp"

namespace bumpfit {
namespace {

/// Returns what to take off a solid's coordinates so that floats can hold them. That is 0 along any
/// axis where they already do, and otherwise a round number near the solid.
Vec3 stl_offset(const Mesh& solid, double spacing) {
  // A float's rounding may move a vertex by this share of the spacing without harm.
  constexpr double kHarmless = 2e-3;
  Vec3 offset{};
  for (std::size_t k = 0; k < offset.size(); ++k) {
    const std::vector<double> values = heights_of(solid, static_cast<Axis>(k));
    const Range range = range_of(values);
    if (std::abs(range.low) < 2 * range.size() || std::ranges::all_of(values, [&](double v) {
          return std::abs(v) < FLT_MAX &&
                 std::abs(static_cast<float>(v) - v) <= kHarmless * spacing;
        }))
      continue;
    const double step = std::pow(10, std::floor(std::log10(std::max(range.size(), spacing))));
    offset[k] =
        parse_number(fmt::format("{:.12g}", std::floor(range.low / step) * step)).value_or(0);
  }
  return offset;
}

/// An STL has no indices, so its readers join the corners whose floats are equal.
bool is_watertight_as_stl(const Mesh& solid, const Vec3& offset) {
  return is_watertight(solid, first_at_same_place(solid.positions.size(), [&](Index v) {
                         const std::array<float, 3> p = stl_floats(solid.positions[v] - offset);
                         return Vec3{p[0], p[1], p[2]};
                       }));
}

/// Returns about the radius of the tightest hollow, from some of the vertices.
double rough_ball_radius(const Surface& top, double size) {
  constexpr std::size_t kSamples = 20'000;
  // On a part of 100 mm this leaves a micrometre.
  constexpr double kDepthShare = 1e-5;
  const BallProbe probe(top);
  std::vector<Index> some;
  const std::vector<Index>& all = probe.vertices();
  for (std::size_t k = 0; k < all.size(); k += all.size() / kSamples + 1) some.push_back(all[k]);
  return probe.largest_radius(some, kDepthShare * size, size);
}

void write_meshes(const Design& design, const Mesh& solid, SolidFigures& figures,
                  OutputFiles& files, Notes& notes) {
  const SolidSpec& spec = design.spec.exports.solid.value();
  if (spec.has_stl) figures.stl_offset = stl_offset(solid, design.domain.spacing);
  if (figures.stl_offset != Vec3{}) {
    notes.warnings.push_back(fmt::format(
        "solid.stl holds floats, which are too coarse this far from the origin, so it is moved; "
        "add ({}) to its coordinates to put it back",
        fmt::join(figures.stl_offset, ", ")));
  }
  const auto check = [&] {
    figures.is_watertight =
        spec.has_stl ? is_watertight_as_stl(solid, figures.stl_offset) : is_watertight(solid);
  };
  const auto write_plain_files = [&] {
    if (spec.has_stl) write_stl(solid, files.at(kSolidStl), figures.stl_offset);
    if (spec.has_obj) write_obj(solid, {}, {}, files.at(kSolidObj));
  };
  parallel_invoke(
      [&] {
        if (!spec.has_3mf) return;
        write_3mf(solid, metres_in(design.spec.units.empty() ? "mm" : design.spec.units).value(),
                  stl_offset(solid, design.domain.spacing), files.at(kSolid3mf));
      },
      [&] { parallel_invoke(check, write_plain_files); });
  if (figures.is_watertight || !notes.failures.empty()) return;
  notes.failures.emplace_back(
      spec.has_stl && is_watertight(solid)
          ? R"(export.solid: the mesh is too fine for an STL's floats; leave "stl" out of "formats")"
      : design.wrap
          ? "export.solid: it is not watertight, since the mesh is open, folds or touches itself"
          : kTopIsNoHeightField);
}

}  // namespace

std::vector<std::string> solid_names(const SolidSpec& solid) {
  std::vector<std::string> names;
  if (solid.has_step) names.emplace_back(kSolidStep);
  if (solid.has_3mf) names.emplace_back(kSolid3mf);
  if (solid.has_stl) names.emplace_back(kSolidStl);
  if (solid.has_obj) names.emplace_back(kSolidObj);
  return names;
}

SolidFigures write_solid(const Design& design, const Field& field, const Mesh& mesh,
                         OutputFiles& files, Notes& notes) {
  const SolidSpec& spec = design.spec.exports.solid.value();
  const Axis up = design.domain.up;
  Surface top = design.top_of(mesh);
  // A grid hides nothing.
  if (!design.spec.mesh.grid) top.triangles = exposed_triangles(mesh, up);
  SolidFigures figures;
  figures.underside = exported_underside(design, top);
  figures.thinnest = top.height_range().low - figures.underside;
  figures.height = top.height_range().high - figures.underside;
  figures.steepest_slope = top.steepest_slope();
  parallel_invoke(
      [&] { figures.ball_radius = rough_ball_radius(top, design.domain.box.longer_side()); },
      [&] {
        if (!spec.has_step) return;
        figures.step = fit_smooth_top(design, field, notes);
        write_step(figures.step->spline, figures.underside, up,
                   length_unit(design.spec.units.empty() ? "mm" : design.spec.units).value(),
                   files.at(kSolidStep));
      });
  for (std::size_t k = 0; design.spec.exports.scene && k < design.problem.losses.size(); ++k) {
    if (design.problem.losses[k].optics) write_scene(design, k, top, figures.underside, files);
  }
  // The rest needs only the triangles, and much memory of its own.
  std::vector<Triangle> triangles = std::exchange(top, {}).triangles;
  release_free_memory();
  const Mesh solid = design.spec.mesh.grid
                         ? solid_under(mesh, std::move(triangles), up, figures.underside)
                         : make_solid(mesh, up, figures.underside);
  write_meshes(design, solid, figures, files, notes);
  return figures;
}

SolidFigures write_wrapped_solid(const Design& design, const Mesh& mesh, OutputFiles& files,
                                 Notes& notes) {
  const Wrap& wrap = *design.wrap;
  const std::optional<double> thickness = design.spec.exports.solid.value().thickness;
  const bool is_open = !is_closed(wrap.part);
  if (is_open && !thickness)
    notes.failures.emplace_back(
        R"(export.solid: the part is open; give "thickness" to make it a shell)");
  const WrappedSolid solid = solid_of(wrap, mesh, is_open ? thickness : std::nullopt);
  if (solid.crosses_itself)
    notes.failures.emplace_back(
        "export.solid.thickness: the shell's inner wall passes through itself where the part is "
        "narrow or sharply curved; make it thinner");
  SolidFigures figures;
  figures.thinnest = solid.thinnest;
  figures.height = range_of(heights_of(solid.mesh, wrap.up)).size();
  write_meshes(design, solid.mesh, figures, files, notes);
  return figures;
}

}  // namespace bumpfit
