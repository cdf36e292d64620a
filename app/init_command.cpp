#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/commands.hpp"
#include "app/console.hpp"
#include "core/job/job.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHeightTemplate =
    R"(// Fits bumps to a height map. Run it with: bumpfit optimize THIS_FILE
{{
  "version": 1,
  // "units": "mm",

  // Without a mesh there is one vertex for each sample of the target.
  // "mesh": {{"file": "plate.obj", "refine": {{"edge": 0.5}}}},
  // "mesh": {{"grid": {{"size": [100, 100], "vertices": [257, 257]}}}},

  "field": {{
    // or inverse_quadratic, wendland, cosine, paraboloid, cone, spherical_cap
    "profile": "gaussian",
    // or max, min
    "reduce": "sum"
  }},

  // bumpfit places this many bumps. With "until_rmse": 0.5 it stops at the fewest that reach that.
  "grow": {{"count": {count}, "shape": "elliptical"}},
  // Bumps of your own stay, and count towards the total.
  // "bumps": [[20, 30], {{"center": [70, 40], "amplitude": 1, "radius": [9, 4], "angle": 30}}],

  "losses": [
    // A height is the stored value * scale + offset. "spacing" and "origin" place a raster.
    {{"type": "height", "target": {target}, "scale": 1, "offset": 0}}
    // , {{"type": "smoothness", "weight": 0.1}}
  ]

  // , "optimizer": {{"steps": 2000, "learning_rate": 0.02, "seed": 0}}
}}
)";

/// The build puts the examples where an installation would, beside the program's folder.
fs::path example_target() {
  return fs::canonical("/proc/self/exe").parent_path().parent_path() /
         "share/bumpfit/assets/island.png";
}

std::size_t suggested_count(const Job& job) {
  constexpr std::size_t kVerticesPerBump = 100;
  return std::clamp<std::size_t>(job.problem.points.size() / kVerticesPerBump, 4, 1000);
}

}  // namespace

ExitStatus run_init(const Options& options) {
  HeightLossConfig loss;
  loss.target = options.overrides.target ? fs::path(*options.overrides.target) : example_target();
  Config config;
  config.file = loss.target;
  config.losses.push_back({loss});
  Notes notes;
  const Job job = load_job(config, Purpose::kApply, notes);
  Console(false).show(notes);
  // Absolute, because nothing says where the config will be saved.
  const nlohmann::json target = fs::absolute(loss.target).string();
  print_result(fmt::format(kHeightTemplate, fmt::arg("count", suggested_count(job)),
                           fmt::arg("target", target.dump())));
  return kDone;
}

}  // namespace bumpfit
