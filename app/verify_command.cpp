#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/commands.hpp"
#include "app/setup.hpp"
#include "core/job/load_scenes.hpp"
#include "core/mesh/orientation.hpp"
#include "core/preview/picture_panel.hpp"
#include "core/support/output_file.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

std::vector<SweepStop> sweep(const Job& job, const TopSurface& surface) {
  std::vector<SweepStop> stops;
  for (std::size_t k = 0; k < job.scenes.size(); ++k) {
    const auto* designed = std::get_if<CausticScene>(&job.scenes[k]);
    if (designed == nullptr) continue;
    for (const double factor : {0.5, 0.75, 0.9, 1.0, 1.1, 1.25, 1.5}) {
      CausticScene scene = *designed;
      scene.distance *= factor;
      stops.push_back({k, scene.distance, check_caustic(surface, scene)});
    }
  }
  if (stops.empty())
    throw InputError(job.config.file, "--sweep moves a screen, so it needs a caustic loss");
  return stops;
}

fs::path write_sweep(const Options& options, const Job& job, std::span<const SweepStop> stops) {
  const fs::path folder = output_folder(options);
  fs::path file = folder / "sweep.png";
  for (const fs::path& input : input_files(job.config)) {
    std::error_code ignored;
    if (fs::equivalent(input, file, ignored))
      throw InputError(input, "is an input; choose another folder with -o");
  }
  fs::create_directories(folder);
  OutputFile out(file);
  out.write(sweep_png(job, stops));
  out.publish();
  return file;
}

void add_scores(Json& entry, const LossCheck& check) {
  for (const auto& [name, value] : check.scores) entry[name] = value;
}

}  // namespace

ExitStatus run_verify(const Options& options) {
  Setup setup(options, Purpose::kVerify);
  const Job& job = setup.job;
  const Mesh mesh = read_export(options.verified_mesh);
  const TopSurface surface(mesh, job.surface.up);
  if (surface.triangles.empty() && job.config.has_pictures()) {
    throw InputError(options.verified_mesh,
                     "has no faces that light from above could meet; check the file, and mesh.up");
  }
  const Verification checked = verify(job, surface);
  for (const LossCheck& check : checked.losses) {
    if (check.scores.empty() || is_finite(check.scores[0].value)) continue;
    throw InputError(options.verified_mesh,
                     "lies beside the config's target; is it the export of another config?");
  }
  check_screens(job, checked.highest);
  const std::vector<SweepStop> stops =
      options.sweep ? sweep(job, surface) : std::vector<SweepStop>{};
  setup.console.show(setup.notes);

  const bool watertight = is_watertight(mesh);
  Json report = {{"version", kFormatVersion},
                 {"vertices", mesh.positions.size()},
                 {"peak_to_valley", checked.peak_to_valley},
                 {"steepest_slope", checked.steepest_slope},
                 {"watertight", watertight},
                 {"losses", Json::array()}};
  std::string text = fmt::format("{}; {}\n", describe_surface(checked, job.config.units),
                                 watertight        ? "watertight"
                                 : is_closed(mesh) ? "closed, but NOT watertight"
                                                   : "open, so not watertight");
  for (std::size_t k = 0; k < checked.losses.size(); ++k) {
    const std::string_view type = job.problem.losses[k].type();
    add_scores(report["losses"].emplace_back(Json{{"type", type}}), checked.losses[k]);
    if (!checked.losses[k].scores.empty())
      text += fmt::format("{}: {}\n", type, describe_scores(checked.losses[k]));
  }
  for (const SweepStop& stop : stops) {
    add_scores(report["losses"][stop.loss]["sweep"].emplace_back(Json{{"distance", stop.distance}}),
               stop.check);
    text += fmt::format("  losses.{} at {:<7.4g} {}\n", stop.loss, stop.distance,
                        describe_scores(stop.check));
  }
  if (!stops.empty())
    setup.console.say(fmt::format("wrote {}", write_sweep(options, job, stops).string()));
  print_result(options.json ? report.dump(2) + "\n" : text);
  return kDone;
}

}  // namespace bumpfit
