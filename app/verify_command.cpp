#include <fmt/format.h>

#include "app/setup.hpp"
#include "core/geometry/orientation.hpp"
#include "core/inspect/verdict.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/export/report.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/preview/preview.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

void write_picture(const Options& options, Setup& setup, const std::string& name,
                   std::string_view bytes) {
  const fs::path folder = output_folder(options);
  const fs::path file = folder / name;
  if (is_input(setup.design.spec, file)) throw FolderError(file, "is an input");
  fs::create_directories(folder);
  OutputFile out(file);
  out.write(bytes);
  out.publish();
  setup.console.say(fmt::format("wrote {}", file.string()));
}

Mesh read_part(const Options& options, Setup& setup) {
  Spec part;
  part.name = setup.design.spec.name;
  part.units = setup.design.spec.units;
  part.mesh.file = {options.verified_mesh, read_mesh(options.verified_mesh, setup.notes)};
  convert_units(part, setup.notes);
  return std::get<Mesh>(std::move(part.mesh.file.data));
}

Verification check_part(const Options& options, const Mesh& mesh, const Surface& top,
                        Setup& setup) {
  const Design& design = setup.design;
  const Spec& spec = design.spec;
  if (top.triangles.empty() && design.wrap)
    throw InputError(options.verified_mesh,
                     "lies beside the config's mesh; is it the export of another config?");
  if (top.triangles.empty() && design.problem.any(&Term::reads_facets)) {
    throw InputError(options.verified_mesh,
                     "has no faces that light from above could meet; check the file, and mesh.up");
  }
  if (const OpticalBench* bench = design.optics();
      bench != nullptr && !bench->is_mirror && is_closed(mesh))
    require_flat_underside(mesh, design.domain.up, options.verified_mesh, bench->chamfer_share);
  if (design.problem.any(&Term::reads_bumps) && spec.grow && spec.grow->count > spec.bumps.size()) {
    throw InputError(spec.name,
                     "a mesh does not show its centers' spacing; verify with the run's "
                     "result.json, which lists them");
  }
  Verification checked = judge(design, mesh, centers_of(spec.bumps), {}, setup.notes).value();
  for (const LossCheck& check : checked.losses) {
    if (check.scores.empty() || check.limit || is_finite(check.scores[0].value)) continue;
    throw InputError(options.verified_mesh,
                     "lies beside the config's target; is it the export of another config?");
  }

  return checked;
}

Fabrication checked_fabrication(const Options& options, const Design& design, const Surface& top) {
  constexpr double kStepoverPerRadius = 0.1;
  Fabrication fabrication = options.fabrication;
  const auto refuse = [](const std::string& name, const char* problem) {
    throw InputError(name, fmt::format("--cutter, --layers and --polish {}", problem));
  };
  if (!design.spec.any(&LossSpec::has_picture) && !design.problem.any(&Term::heights))
    refuse(design.spec.name,
           "show what becomes of a picture or of heights, so they need a loss with a target");
  if (!design.spec.any(&LossSpec::has_picture) && design.wrap)
    refuse(design.spec.name, "work on heights from above, and not under mesh.wrap");
  if (top.triangles.empty())
    refuse(options.verified_mesh, "need faces that look up, and it has none");
  if (fabrication.stepover == 0) fabrication.stepover = kStepoverPerRadius * fabrication.cutter;
  if (fabrication.stepover > 2 * fabrication.cutter)
    throw InputError("--stepover",
                     "is wider than the ball, which would leave stock standing between its passes");
  return fabrication;
}

/// Returns a check of the part as it would be made for each loss that has a picture or heights, and
/// draws them.
std::vector<LossCheck> check_as_made(const Options& options, const Surface& top,
                                     const Verification& checked, Setup& setup) {
  const Design& design = setup.design;
  std::vector<LossCheck> checks(design.problem.losses.size());
  if (!options.fabrication.does_anything()) return checks;
  const Fabrication fabrication = checked_fabrication(options, design, top);
  const double underside = underside_of(design, top);
  const Surface made =
      design.spec.any(&LossSpec::has_picture) ? as_made(top, fabrication) : Surface{};
  std::vector<double> heights =
      design.problem.any(&Term::heights) && !design.wrap
          ? field_heights(design, heights_as_made(top, underside, fabrication))
          : std::vector<double>();
  const Part part{made, {}, [&] { return heights; }, underside};
  std::vector<std::vector<Panel>> rows;
  for (std::size_t k = 0; k < checks.size(); ++k) {
    const Term& term = design.problem.losses[k];
    const bool has_heights = term.heights != nullptr && !heights.empty();
    if (!(has_heights || design.spec.losses[k].has_picture()) || !term.inspection.panels) continue;
    Notes repeated;
    checks[k] = term.inspection.check(part, repeated);
    if (has_heights) {
      rows.push_back(term.inspection.panels(checks[k], design.domain, heights));
      rows.back()[1].title = "As made";
      continue;
    }
    const auto shown = [&](const LossCheck& check, const char* title) {
      Panel panel = term.inspection.panels(check, design.domain, {})[1];
      panel.title = title;
      panel.remark = fmt::format("error {:.4f}", check.scores[0].value);
      return panel;
    };
    rows.push_back({term.inspection.panels(checks[k], design.domain, {})[0],
                    shown(checked.losses[k], "The file"), shown(checks[k], "As made")});
  }
  write_picture(options, setup, "made.png", made_png(design, rows));
  return checks;
}

}  // namespace

ExitStatus run_verify(const Options& options) {
  Setup setup(options, Purpose::kVerify);
  const Design& design = setup.design;
  const std::vector<Term>& terms = design.problem.losses;
  const Mesh mesh = read_part(options, setup);
  const Surface top = design.top_of(mesh);
  const Verification checked = check_part(options, mesh, top, setup);
  std::vector<std::vector<SweepStop>> sweeps(terms.size());
  for (std::size_t k = 0; options.sweep && k < terms.size(); ++k) {
    if (terms[k].inspection.sweep) sweeps[k] = terms[k].inspection.sweep(top);
  }
  if (options.sweep && std::ranges::all_of(sweeps, &std::vector<SweepStop>::empty))
    throw InputError(design.spec.name, "--sweep moves a screen, so it needs a caustic loss");
  setup.console.show(setup.notes);

  const std::vector<LossCheck> made = check_as_made(options, top, checked, setup);
  const bool watertight = is_watertight(mesh);
  if (design.spec.exports.solid && !watertight && is_closed(mesh))
    setup.notes.failures.push_back(options.verified_mesh + ": is closed, but NOT watertight");
  Json report = {{"version", kFormatVersion},
                 {"vertices", mesh.positions.size()},
                 {"peak_to_valley", checked.peak_to_valley},
                 {"steepest_slope", checked.steepest_slope},
                 {"watertight", watertight},
                 {"losses", Json::array()},
                 {"failures", setup.notes.failures}};
  put(report, "strayed", checked.strayed);
  std::string text = fmt::format("{}; {}\n", describe_surface(checked, design.spec),
                                 watertight        ? "watertight"
                                 : is_closed(mesh) ? "closed, but NOT watertight"
                                                   : "open, so not watertight");
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const LossCheck& check = checked.losses[k];
    Json& entry = report["losses"].emplace_back(Json{{"type", terms[k].type->name}});
    add_scores(entry, check);
    if (!check.scores.empty())
      text += fmt::format("{}: {}\n", terms[k].type->name, describe_scores(check));
    if (!made[k].scores.empty()) {
      add_scores(entry["made"], made[k]);
      text += fmt::format("  as made: {}\n", describe_scores(made[k]));
    }
    for (const SweepStop& stop : sweeps[k]) {
      add_scores(entry["sweep"].emplace_back(Json{{"distance", stop.distance}}), stop.check);
      text += fmt::format("  losses.{} at {:<7.4g} {}\n", k, stop.distance,
                          describe_scores(stop.check));
    }
    if (options.images && check.image.columns > 0)
      write_picture(options, setup, fmt::format("traced-{}.npy", k), encode_npy(check.image));
  }
  if (options.sweep)
    write_picture(options, setup, "sweep.png", sweep_png(sweeps, design.spec.units));
  print_result(options.json ? report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"
                            : text);
  return print_failures(setup.notes);
}

}  // namespace bumpfit
