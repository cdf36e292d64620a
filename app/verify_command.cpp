#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/commands.hpp"
#include "app/setup.hpp"
#include "core/job/optics.hpp"
#include "core/mesh/mesh_file.hpp"
#include "core/mesh/orientation.hpp"
#include "core/output/report.hpp"
#include "core/preview/picture_panel.hpp"
#include "core/raster/formats.hpp"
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
      scene.screen.center = scene.anchor + factor * (scene.screen.center - scene.anchor);
      stops.push_back({k, scene.distance(), check_caustic(surface, scene)});
    }
  }
  if (stops.empty())
    throw InputError(job.config.file, "--sweep moves a screen, so it needs a caustic loss");
  return stops;
}

void write_picture(const Options& options, Setup& setup, const std::string& name,
                   std::string_view bytes) {
  const Job& job = setup.job;
  const fs::path folder = output_folder(options);
  const fs::path file = folder / name;
  for (const fs::path& input : input_files(job.config)) {
    std::error_code ignored;
    if (fs::equivalent(input, file, ignored))
      throw InputError(input, "is an input; choose another folder with -o");
  }
  fs::create_directories(folder);
  OutputFile out(file);
  out.write(bytes);
  out.publish();
  setup.console.say(fmt::format("wrote {}", file.string()));
}

}  // namespace

ExitStatus run_verify(const Options& options) {
  Setup setup(options, Purpose::kVerify);
  const Job& job = setup.job;
  const Mesh mesh = read_mesh(options.verified_mesh, setup.notes);
  const TopSurface surface(mesh, job.surface.up);
  if (surface.triangles.empty() && job.config.has_pictures()) {
    throw InputError(options.verified_mesh,
                     "has no faces that light from above could meet; check the file, and mesh.up");
  }
  if (const auto* optics = job.config.first_caustic();
      optics != nullptr && !optics->is_mirror && surface.underside)
    check_underside(mesh, job.surface.up, options.verified_mesh, setup.notes);
  std::vector<Point> centers;
  centers.reserve(job.config.bumps.size());
  for (const BumpConfig& bump : job.config.bumps) centers.push_back(bump.center);
  if (job.problem.acts_on_centers() && job.config.grow && job.config.grow->count > centers.size()) {
    throw InputError(job.config.file,
                     "a mesh does not show its centers' spacing; verify with the run's "
                     "result.json, which lists them");
  }
  const Verification checked = verify(job, surface, centers, setup.notes);
  for (const LossCheck& check : checked.losses) {
    if (check.scores.empty() || check.limit || is_finite(check.scores[0].value)) continue;
    throw InputError(options.verified_mesh,
                     "lies beside the config's target; is it the export of another config?");
  }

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
  std::string text = fmt::format("{}; {}\n", describe_surface(checked, job.config),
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
  if (!stops.empty()) write_picture(options, setup, "sweep.png", sweep_png(job, stops));
  for (std::size_t k = 0; options.images && k < job.scenes.size(); ++k) {
    const PlacedPicture* target = target_of(job.scenes[k]);
    if (target == nullptr) continue;
    write_picture(
        options, setup, fmt::format("traced-{}.npy", k),
        encode_npy({target->picture.columns, target->picture.rows, checked.losses[k].image}));
  }
  print_result(options.json ? report.dump(2) + "\n" : text);
  return std::ranges::any_of(
             checked.losses,
             [](const LossCheck& check) { return check.limit && !check.limit->is_met; })
             ? kFailed
             : kDone;
}

}  // namespace bumpfit
