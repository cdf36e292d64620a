#include "core/setup/design.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/unit_names.hpp"
#include "core/field/exact_heights.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/setup/mesh_layout.hpp"
#include "core/setup/profile.hpp"
#include "core/setup/smooth_top.hpp"
#include "core/setup/steps.hpp"
#include "core/setup/wrap.hpp"

namespace bumpfit {
namespace {

void require_work(const Spec& spec) {
  if (!spec.any([](const LossSpec& loss) { return loss.weight > 0 && loss.is_goal(); })) {
    spec.fail(R"(losses: one with a weight above 0 that is not a limit is needed, such as )"
              R"("losses": [{"type": "height", "target": "scan.png"}])");
  }
  if (spec.bumps.empty() && !spec.grow && !spec.field.detail) {
    spec.fail(R"(bumps: none are given; add "grow": {"count": 100}, or "bumps": [[x, y], ...])");
  }
}

MovingSurface moving_surface(const MeshLayout& layout, bool is_grid, const Scales& scales) {
  const Domain& domain = layout.domain;
  MovingSurface surface{
      surface_of(layout.mesh, domain.up, is_grid), {}, domain.vertices.size(), scales.height};
  surface.movers.assign(surface.points.size(), MovingSurface::kStill);
  for (Index i = 0; i < surface.moving_points; ++i) {
    surface.movers[domain.vertices[i]] = i;
    surface.heights[domain.vertices[i]] = domain.base_at(i) + scales.datum;
  }
  return surface;
}

/// Returns the loss that sets the scale of the displacements for the others, if there is one.
std::optional<std::size_t> leading_loss(const Spec& spec) {
  std::optional<std::size_t> leader;
  for (std::size_t k = 0; k < spec.losses.size(); ++k) {
    if (spec.losses[k].weight == 0) continue;
    if (spec.losses[k].has_heights()) return k;
    if (spec.losses[k].function && !leader) leader = k;
  }
  return leader;
}

std::vector<Bump> stated_caps(const Spec& spec) {
  std::vector<Bump> caps;
  for (const BumpSpec& bump : spec.bumps) {
    if (!bump.amplitude || !bump.radius) continue;
    caps.push_back({.center = bump.center,
                    .amplitude = *bump.amplitude,
                    .radius_u = bump.radius->u,
                    .radius_v = bump.radius->u,
                    .conic = bump.conic.value_or(spec.field.conic.value_or(0))});
  }
  return caps;
}

/// Gives the spec what the first loss that can survey its targets finds there.
void take_survey(Spec& spec, FieldShape& shape, bool fits,
                 const std::function<LossContext(std::size_t)>& context_of) {
  const bool finds_bumps = fits && spec.bumps.empty() && spec.grow &&
                           spec.grow->layout == Layout::kAdaptive && !spec.field.focal_length &&
                           (spec.field.fixed & (kCenter | kAmplitude | kRadius)) == 0;
  for (std::size_t k = 0; k < spec.losses.size(); ++k) {
    auto survey =
        spec.losses[k].settings->survey(context_of(k), finds_bumps ? spec.grow->count : 0);
    if (!survey) continue;
    for (std::size_t j = 0; j < spec.losses.size(); ++j)
      spec.losses[j].settings = survey->settings[j];
    if (survey->bumps.empty()) return;
    shape.reduce = spec.field.reduce = survey->reduce;
    spec.field.offset = spec.field.offset.value_or(0);
    spec.field.tilt = spec.field.tilt.value_or(Point{});
    if (!spec.optimizer.steps) spec.optimizer.steps = survey->steps;
    spec.optimizer.polish = spec.optimizer.polish.value_or(true);
    spec.grow->count = survey->bumps.size();
    for (const Bump& bump : survey->bumps)
      spec.bumps.push_back({bump.center, bump.amplitude, Radii{bump.radius_u, bump.radius_u}});
    return;
  }
}

void prepare_losses(Spec& spec, const MeshLayout& layout, bool fits, Problem& problem,
                    Notes& notes) {
  Scales& scales = problem.scales;
  std::optional<MovingSurface> top;
  const auto surface = [&]() -> const MovingSurface& {
    return top ? *top : top.emplace(moving_surface(layout, spec.mesh.grid.has_value(), scales));
  };
  std::optional<double> fixed_underside;
  const std::vector<Bump> caps = problem.shape.is_cap() ? stated_caps(spec) : std::vector<Bump>();
  const auto context_of = [&](std::size_t k, bool sets_scales = false) {
    return LossContext{spec.name,
                       spec.mesh.grid ? spec.name : spec.mesh.file.name,
                       spec.units,
                       spec.losses,
                       layout.mesh,
                       spec.mesh.grid.has_value(),
                       layout.domain,
                       layout.triangles,
                       problem,
                       surface,
                       spec.exports.solid || spec.exports.scene,
                       spec.exports.solid ? spec.exports.solid->thickness : std::nullopt,
                       notes,
                       spec.exports.residual.has_value(),
                       fits,
                       k,
                       sets_scales,
                       problem.has_uneven_stiffness(),
                       fixed_underside,
                       caps};
  };
  const auto prepared = [&](std::size_t k, bool sets_scales) {
    return spec.losses[k].settings->prepare(context_of(k, sets_scales));
  };
  scales.datum = spec.field.offset.value_or(0);
  scales.height = Scales::kUsualHeightShare * scales.length;
  take_survey(spec, problem.shape, fits, context_of);
  for (const LossSpec& loss : spec.losses) problem.losses.push_back({{}, loss.type, loss.weight});
  if (const auto leader = leading_loss(spec)) {
    static_cast<PreparedLoss&>(problem.losses[*leader]) = prepared(*leader, true);
    const Scales wanted = problem.losses[*leader].hints.scales.value_or(scales);
    scales.datum = wanted.datum;
    scales.height = wanted.height;
    top.reset();
  }
  // The limits come last, as they must know where the others want the underside.
  for (const bool is_limit : {false, true}) {
    for (std::size_t k = 0; k < spec.losses.size(); ++k) {
      Term& term = problem.losses[k];
      if (term.type->is_limit != is_limit) continue;
      if (!term.loss) static_cast<PreparedLoss&>(term) = prepared(k, false);
      term.weight /= term.hints.unit;
      if (!fixed_underside) fixed_underside = term.hints.fixed_underside;
    }
  }
}

/// A limit's penalty holds against a loss that starts near 1. A fine picture's starts in the
/// hundreds, because it counts how many pixels the light has to travel.
void strengthen_limits(const Spec& spec, Problem& problem, const Plane& plane) {
  // A penalty yields by 2% at most to a loss that has this value on the bare plane.
  constexpr double kLargestHeldLoss = 8;
  if (std::ranges::all_of(spec.losses, &LossSpec::is_goal) || !problem.any(&Term::reads_facets))
    return;
  const std::vector<double> bare = reported_values(problem, {{}, plane}).losses;
  double pull = 0;
  for (std::size_t k = 0; k < bare.size(); ++k)
    pull += problem.losses[k].reads_facets() ? problem.losses[k].weight * bare[k] : 0;
  for (Term& term : problem.losses) {
    if (!term.type->is_limit) continue;
    term.gain = max_of(1.0, pull / problem.total_weight() / kLargestHeldLoss);
    term.weight *= term.gain;
  }
}

ExportSpec resolved_exports(const Design& design, bool has_faces) {
  // A plate of this share of its longer side is stiff enough to handle.
  constexpr double kUsualThickness = 0.05;
  const Spec& spec = design.spec;
  ExportSpec exports = spec.exports;
  const bool has_underside = design.hint(&Hints::fixed_underside).has_value();
  if (exports.scene && design.optics() == nullptr)
    spec.fail("export.scene: needs a caustic loss, for its light and screen");
  if (exports.scene && design.problem.any([](const Term& term) {
        return term.optics && term.optics->is_mirror && term.optics->aperture;
      }))
    spec.fail(R"(export.scene: cannot show a mirror's "aperture"; give the mesh that outline)");
  if (exports.ies && design.optics() == nullptr)
    spec.fail("export.ies: needs a caustic loss, for its light");
  if (exports.residual &&
      !design.problem.any([](const Term& term) { return term.inspection.residual != nullptr; }))
    spec.fail("export.residual: needs a loss with a target");
  if (exports.heightmap && exports.heightmap->keeps_gaps && !spec.any(&LossSpec::has_heights))
    spec.fail("export.heightmap.keep_gaps: needs a height loss, whose gaps it keeps");
  if (exports.scene && !exports.solid) {
    exports.solid.emplace();
    if (!has_underside) exports.solid->thickness = kUsualThickness * design.problem.scales.length;
  }
  if (exports.scene) exports.solid->has_obj = true;
  if (exports.solid && exports.solid->has_3mf && !spec.units.empty() && !metres_in(spec.units)) {
    spec.fail(
        fmt::format(R"(export.solid.formats: "3mf" states its unit, so "units" must be one of {})",
                    kUnitSymbols));
  }
  if (exports.solid && !has_faces)
    spec.fail("export.solid: a point cloud has no faces to close; use a mesh or a grid");
  if (exports.solid && !exports.solid->thickness && !has_underside && !design.wrap)
    spec.fail(R"(export.solid: "thickness" is needed, such as "thickness": 5)");
  // A stored result may have this fault, and then fails when it is exported.
  if (exports.solid && !exports.solid->thickness && design.wrap &&
      design.purpose != Purpose::kApply && !is_closed(design.wrap->part))
    spec.fail(R"(export.solid: the part is open; give "thickness" to make it a shell)");
  if (exports.solid && !design.wrap && !spec.mesh.grid && design.purpose != Purpose::kApply) {
    const Axis up = design.domain.up;
    const double floor = design.mesh.positions[0][component(up)] - 2 * diagonal_of(design.mesh);
    if (!is_watertight(make_solid(design.mesh, up, floor))) spec.fail(kTopIsNoHeightField);
  }
  return exports;
}

/// A plane that tilted along x would not meet itself round a cylinder.
FieldSpec levelled_round_cylinder(FieldSpec field, Notes& notes) {
  if (field.tilt && std::exchange(field.tilt->x, 0) != 0)
    notes.remarks.emplace_back(
        "field.tilt: its x would leave a step at the cylinder's seam, and is taken as 0");
  field.fixed |= kTilt;
  return field;
}

std::vector<float> fade_of(const MeshLayout& layout) {
  if (!layout.wrap) return {};
  const std::vector<float> shares = mapped(layout.domain.vertices, [&](Index vertex) {
    return static_cast<float>(layout.wrap->shares[layout.wrap->chart.sources[vertex]]);
  });
  return std::ranges::min(shares) < 1 ? shares : std::vector<float>();
}

std::size_t room_for_growth(const GrowthRules& growth) {
  // Under a stopping rule the count is only a cap, which may be far off.
  constexpr std::size_t kMostUnderACap = 20'000;
  const std::size_t count =
      growth.until_rmse || growth.plateau ? std::min(growth.count, kMostUnderACap) : growth.count;
  // An exchange adds up to half as many again.
  return count + divide_up(count, 2);
}

/// Returns the amplitudes of the shape that a loss wants a fit of the detail alone to start from.
std::vector<double> hinted_detail(const Design& design) {
  const Problem& problem = design.problem;
  const Plane& plane = design.start.plane;
  for (const Term& term : problem.losses) {
    if (!term.hints.start || term.weight == 0 || !design.start.bumps.empty()) continue;
    return mapped(detail_centers(problem.shape.detail), [&](Point p) {
      return term.hints.start(p) - plane.offset - dot(plane.tilt, p - problem.scales.origin);
    });
  }
  return {};
}

/// A fit can climb off the underside, so there only the rest must be clear.
void check_start(const Design& design) {
  const Problem& problem = design.problem;
  if (!problem.any([](const Term& term) { return term.inspection.obstacle != nullptr; })) return;
  const std::vector<double> heights =
      exact_heights(problem.shape, design.start, problem.scales.origin, problem.points);
  const double underside =
      (design.optics() != nullptr ? design.optics()->underside : std::nullopt).value_or(-kInfinity);
  std::vector<Vec3> top;
  for (std::size_t i = 0; i < heights.size(); ++i) {
    const Point p = problem.scales.origin + problem.points[i];
    const double height = design.domain.base_at(i) + heights[i];
    if (height > underside) top.push_back({p.x, p.y, height});
  }
  if (const auto message = design.obstacle(top)) design.spec.fail(*message);
}

/// Settles the spec's losses, its mesh and the place of its field, in that order.
MeshLayout settle_geometry(Spec& spec, Purpose purpose, Notes& notes) {
  const bool fits = is_fit(purpose);
  if (spec.place && !fits) spec = without_losses(std::move(spec), notes);
  if (spec.mesh.wrap && spec.exports.solid && spec.exports.solid->has_step)
    spec.fail(
        R"(export.solid.formats: a part under mesh.wrap has no "step"; use "stl", "3mf" or "obj")");
  if (auto restraint = fits ? restraint_for(spec, notes) : std::nullopt)
    spec.losses.push_back(std::move(*restraint));
  for (LossSpec& loss : spec.losses) {
    // The caller's copy of the spec shares the settings, and must not change.
    const auto completed = loss.type->settings(loss.settings.get());
    completed->complete(loss.target, notes);
    loss.settings = completed;
  }

  const bool chooses_faces = spec.mesh.select == Selection::kAuto;
  spec = with_chosen_mesh(std::move(spec), notes);
  MeshLayout layout = lay_out_mesh(spec, std::exchange(spec.mesh.file.data, {}), purpose, notes);
  // The result then names the selection that needs no search.
  if (chooses_faces && layout.covers_nothing) spec.mesh.select = Selection::kTop;

  if (spec.place) spec = with_placed_field(std::move(spec), layout.domain, notes);
  if (layout.domain.period > 0) spec.field = levelled_round_cylinder(std::move(spec.field), notes);
  return layout;
}

}  // namespace

std::optional<std::string> Design::obstacle(std::span<const Vec3> top) const {
  for (const Term& term : problem.losses) {
    if (!term.inspection.obstacle) continue;
    if (auto message = term.inspection.obstacle(top)) return message;
  }
  return std::nullopt;
}

std::string Design::describe_field(const std::string& bumps) const {
  const DetailLattice& detail = problem.shape.detail;
  if (!detail.exists()) return bumps + " bumps";
  return fmt::format("{}detail of {} x {} cells", bumps == "0" ? "" : bumps + " bumps and ",
                     detail.columns, detail.rows);
}

Design prepare(Spec spec, Purpose purpose, Notes& notes) {
  const bool fits = is_fit(purpose);
  if (fits) require_work(spec);
  Design design;
  design.purpose = purpose;
  Problem& problem = design.problem;
  problem.shape = make_shape(spec.field, spec.name, notes);

  MeshLayout layout = settle_geometry(spec, purpose, notes);
  problem.bounds = spec.field.bounds;
  problem.shape.period = layout.domain.period;
  problem.points = std::move(layout.points);
  problem.fade = fade_of(layout);
  problem.scales = {layout.domain.box.middle(), layout.domain.box.longer_side()};
  const DetailLattice& lattice = problem.shape.detail =
      detail_lattice(spec, layout.domain, fits, notes);
  std::vector<double> detail = given_detail(spec.field);
  if (auto& keys = spec.field.detail)
    keys = {lattice.columns, lattice.rows, lattice.box, {keys->file.name}};
  prepare_losses(spec, layout, fits, problem, notes);

  for (Input* input : spec.inputs()) input->data = {};
  design.vertex_count = layout.mesh.positions.size();
  design.mesh = std::move(layout.mesh);
  design.wrap = std::move(layout.wrap);
  if (spec.mesh.grid && !spec.mesh.refine_edge && !design.wrap) design.mesh = {};
  design.domain = std::move(layout.domain);
  if (fits) spec = with_plan_keys(std::move(spec), design, notes);
  if (purpose == Purpose::kApply && spec.grow && spec.grow->count > spec.bumps.size())
    notes.remarks.emplace_back("grow: apply adds no bumps; optimize does");
  design.spec = std::move(spec);
  if (purpose == Purpose::kVerify) return design;

  design.start = start_field(design, std::move(detail), notes);
  if (fits && design.start.detail.empty()) design.start.detail = hinted_detail(design);
  if (fits) design.plan = make_plan(design, layout.triangles);
  if (design.plan.growth) problem.room_for_bumps = room_for_growth(*design.plan.growth);
  design.spec.exports = resolved_exports(design, !layout.triangles.empty());
  if (design.spec.exports.solid && design.spec.exports.solid->has_step)
    design.smooth_base = smooth_base_of(design, layout.triangles);
  if (!fits) return design;
  check_start(design);
  strengthen_limits(design.spec, problem, design.start.plane);
  return design;
}

Spec spec_with(const Design& design, const Field& field) {
  Spec spec = design.spec;
  spec.place = std::nullopt;
  spec.field.offset = field.plane.offset;
  spec.field.tilt = field.plane.tilt;
  if (!field.table.empty()) spec.field.profile.table = field.table;
  if (spec.field.detail)
    spec.field.detail->file = {"detail", detail_raster(design.problem.shape.detail, field.detail)};
  spec.bumps.resize(field.bumps.size());
  // The growing is done, and a second run only refines.
  if (spec.grow)
    spec.grow = {std::max<std::size_t>(field.bumps.size(), 1),
                 spec.grow->elliptical,
                 Layout::kAdaptive,
                 {},
                 {}};
  for (std::size_t i = 0; i < field.bumps.size(); ++i) {
    const Bump& bump = field.bumps[i];
    BumpSpec& entry = spec.bumps[i];
    entry = {bump.center,
             bump.amplitude,
             Radii{bump.radius_u, bump.radius_v, bump.elliptical},
             bump.angle,
             entry.fixed,
             false,
             spec.focal_length_of(entry),
             design.problem.shape.has_conics() ? std::optional(bump.conic) : std::nullopt};
  }
  return spec;
}

}  // namespace bumpfit
