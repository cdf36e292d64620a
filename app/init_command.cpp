#include <fmt/core.h>

#include <cmath>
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

  // A center alone, or {{"center": [x, y], "amplitude": 1, "radius": [9, 4], "angle": 30}}
  "bumps": [{bumps}
  ],

  "losses": [
    // A height is the stored value * scale + offset. "spacing" and "origin" place a raster.
    {{"type": "height", "target": {target}, "scale": 1, "offset": 0}}
    // , {{"type": "smoothness", "weight": 0.1}}
  ],

  "optimizer": {{"steps": 2000, "learning_rate": 0.02}}
}}
)";

/// The build puts the examples where an installation would, beside the program's folder.
fs::path example_target() {
  return fs::canonical("/proc/self/exe").parent_path().parent_path() /
         "share/bumpfit/assets/island.png";
}

std::string even_centers(const Box& box) {
  constexpr int kPerSide = 8;
  std::string text;
  for (int i = 0; i < kPerSide * kPerSide; ++i) {
    const int row = i / kPerSide;
    const Point p = box.low + Point{(i % kPerSide + 0.5) * box.size().x / kPerSide,
                                    (row + 0.5) * box.size().y / kPerSide};
    text += fmt::format("{}{}[{:.10g}, {:.10g}]", i == 0 ? "" : ",", i % 4 == 0 ? "\n    " : " ",
                        p.x, p.y);
  }
  return text;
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
  print_result(fmt::format(kHeightTemplate, fmt::arg("bumps", even_centers(job.surface.box)),
                           fmt::arg("target", target.dump())));
  return kDone;
}

}  // namespace bumpfit
