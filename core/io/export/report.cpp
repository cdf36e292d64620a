#include "core/io/export/report.hpp"

#include <fmt/ranges.h>

namespace bumpfit {
namespace {

/// What is not finite becomes null.
Json lenslets_json(const LensletReport& report) {
  Json json = {{"whole", report.whole},
               {"cut", report.lenslets.size() - report.whole},
               {"unexplained", report.unexplained}};
  for (const LensletFigure& figure : report.figures) {
    json[std::string(figure.key)] = {{"count", figure.count},
                                     {"mean", figure.mean},
                                     {"deviation", figure.deviation},
                                     {"min", figure.range.low},
                                     {"max", figure.range.high}};
  }
  return json;
}

}  // namespace

std::string report_json(const Design& design, const Result& result,
                        const std::optional<Verification>& checked, const ExportFigures& figures,
                        const Notes& notes, double total_seconds) {
  Json losses = Json::array();
  for (std::size_t k = 0; k < result.losses.size(); ++k) {
    const LossResult& loss = result.losses[k];
    Json entry = {{"type", design.problem.losses[k].type->name},
                  {"weight", design.spec.losses[k].weight},
                  {"initial", loss.initial},
                  {"final", loss.final}};
    if (loss.error) {
      entry["rmse"] = loss.error->rmse;
      entry["max_error"] = loss.error->max_error;
      entry["missing"] = loss.error->missing;
    } else if (checked) {
      add_scores(entry, checked->losses[k]);
    }
    losses.push_back(entry);
  }

  Json report = {{"version", kFormatVersion},
                 {"bumpfit", BUMPFIT_VERSION},
                 {"device", name_of(result.device)},
                 {"engine", name_of(result.engine)},
                 {"units", design.spec.units},
                 {"vertices", design.part_vertex_count()},
                 {"moving_vertices", design.moving_vertex_count()},
                 {"bumps", result.field.bumps.size()},
                 {"steps", result.steps},
                 {"best_step", result.best_step},
                 {"stop_reason", name_in(kStopReasonNames, result.stop_reason)},
                 {"seconds", {{"total", total_seconds}, {"optimize", result.seconds}}},
                 {"peak_to_valley", range_of(result.heights).size()},
                 {"losses", losses},
                 {"warnings", notes.warnings},
                 {"failures", notes.failures}};
  if (const auto& failure = result.device_failure) {
    report["device_failure"] = {
        {"device", name_of(failure->device)}, {"step", failure->step}, {"cause", failure->cause}};
  }
  if (result.lenslet_report && result.lenslet_report->is_measured)
    report["lenslets"] = lenslets_json(*result.lenslet_report);
  if (checked) {
    report["surface"] = {{"peak_to_valley", checked->peak_to_valley},
                         {"steepest_slope", checked->steepest_slope}};
    put(report["surface"], "strayed", checked->strayed);
  }
  if (design.wrap) {
    const Chart& chart = design.wrap->chart;
    report["chart"] = {{"box", {chart.box.low, chart.box.high}}, {"scale", chart.scale}};
  }
  if (const auto& solid = figures.solid) {
    report["solid"] = {{"watertight", solid->is_watertight},
                       {"thinnest", solid->thinnest},
                       {"height", solid->height}};
    if (solid->stl_offset != Vec3{}) report["solid"]["stl_offset"] = solid->stl_offset;
    if (const auto& step = solid->step) {
      report["solid"]["step"] = {{"cells", {step->spline.x.cells, step->spline.y.cells}},
                                 {"height_gap", step->height_gap},
                                 {"slope_gap", step->slope_gap}};
    }
  }
  if (const auto& map = figures.heightmap) {
    const auto& [origin, spacing] = map->placement;
    report["heightmap"] = {
        {"scale", map->scale}, {"offset", map->offset}, {"spacing", spacing}, {"origin", origin}};
  }
  report["files"] = figures.files;
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

void write_history(const Problem& problem, const Solution& solution, OutputFile& out) {
  const std::size_t width = problem.losses.size();
  out.write("step,loss");
  for (std::size_t k = 0; k < width; ++k)
    out.write(fmt::format(",{}_{}", problem.losses[k].type->name, k));
  out.write("\n");
  for (std::size_t step = 0; step * width < solution.history.size(); ++step) {
    const auto row = std::span(solution.history).subspan(step * width, width);
    out.write(fmt::format("{},{:.9g},{:.9g}\n", step, problem.objective(row), fmt::join(row, ",")));
  }
}

void write_bump_table(const Design& design, const Result& result, OutputFile& out) {
  const std::vector<Bump>& bumps = result.field.bumps;
  const std::optional<LensletReport>& report = result.lenslet_report;
  const bool has_conics = design.problem.shape.has_conics();
  const bool has_cuts = report && report->is_measured;
  const bool has_ellipses = std::ranges::any_of(bumps, &Bump::elliptical);
  const bool has_spheres = design.problem.rules().is_cap;
  const bool states_focus = std::ranges::any_of(design.spec.bumps, [&](const BumpSpec& bump) {
    return design.spec.focal_length_of(bump).has_value();
  });
  const double sphere_per_focus =
      design.optics() != nullptr || states_focus ? design.sphere_per_focus() : NAN;
  const bool has_foci = has_spheres && is_finite(sphere_per_focus);
  out.write(fmt::format("x,y,amplitude,radius{}{}{}{}{}{}\n", has_ellipses ? ",radius2,angle" : "",
                        has_spheres ? ",radius_of_curvature" : "", has_foci ? ",focal_length" : "",
                        has_conics ? ",conic" : "", report ? ",form_error" : "",
                        has_cuts ? ",cut" : ""));
  for (std::size_t i = 0; i < bumps.size(); ++i) {
    const Bump& bump = bumps[i];
    const Lenslet lenslet =
        report ? report->lenslets[i] : Lenslet{radius_of_curvature(bump), bump.conic};
    std::string row = fmt::format("{}", bump.center.x);
    const auto add = [&](double value) {
      row += is_finite(value) ? fmt::format(",{}", value) : ",";
    };
    double sphere = lenslet.radius_of_curvature;
    if (std::abs(sphere) < design.hint(&Hints::least_measured_radius)) sphere = NAN;
    for (const double value : {bump.center.y, bump.amplitude, bump.radius_u}) add(value);
    if (has_ellipses) add(bump.elliptical ? bump.radius_v : NAN);
    if (has_ellipses) add(bump.angle);
    if (has_spheres) add(sphere);
    if (has_foci) add(sphere / sphere_per_focus);
    // No photograph tells a conic from the form errors around it.
    if (has_conics)
      add(design.hint(&Hints::least_measured_radius) && !report ? NAN : lenslet.conic);
    if (report) add(lenslet.form_error);
    if (has_cuts) add(lenslet.is_cut ? 1 : 0);
    out.write(row + "\n");
  }
}

void add_scores(Json& entry, const LossCheck& check) {
  for (const Score& score : check.scores)
    entry[Json::json_pointer(fmt::format("/{}", score.name))] =
        score.is_count ? Json(std::llround(score.value)) : Json(score.value);
  if (check.limit) entry["met"] = check.limit->is_met;
}

}  // namespace bumpfit
