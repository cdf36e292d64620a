#include "app/height_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/console.hpp"
#include "core/base/unit_names.hpp"
#include "core/io/files/unsettled.hpp"
#include "core/setup/design.hpp"

namespace bumpfit {
namespace {

constexpr std::string_view kHeightTemplate = R"(
  // "units": "mm",

  // Without a mesh there is one vertex for each sample of the target.
  // "mesh": {{"file": "plate.obj", "refine": {{"edge": 0.5}}}},
  // "mesh": {{"grid": {{"size": [100, 100], "vertices": [257, 257]}}}},

  "field": {{
    // or inverse_quadratic, wendland, cosine, paraboloid, cone, spherical_cap, conic_cap
    "profile": "gaussian",
    // or max, min
    "reduce": "sum"
  }},

  // bumpfit places this many bumps. With "until_rmse": 0.5 it stops at the fewest that reach that.
  "grow": {{"count": {count}, "shape": "elliptical"}},
  // Bumps of your own stay, and count towards the total.
  // "bumps": [[20, 30], {{"center": [70, 40], "amplitude": 1, "radius": [9, 4], "angle": 30}}],

  "losses": [
    // A height is the stored value * "scale" + "offset". "spacing" and "origin" place a raster.
    // Without these keys, what the file itself states is used.
    {{"type": "height", "target": {target}}}
    // , {{"type": "smoothness", "weight": 0.1}}
  ]

  // , "optimizer": {{"steps": 2000, "learning_rate": 0.02, "seed": 0}})";

constexpr std::string_view kModelTemplate = R"(
  "units": "mm",

  // The vertices lie {pitch:.2g} apart, and the detail has a cell for each, so that it meets them all.
  "mesh": {{"grid": {{"size": [{width:.10g}, {depth:.10g}], "vertices": [{columns}, {rows}]}}{up}}},
  "field": {{"detail": {{"cells": [{across}, {along}]}}}},
  "optimizer": {{"steps": 200}},

  "losses": [{{
    "type": "height",
    "target": {target},{scale}
    // The target is scaled to this width. For another, run init again, so that the mesh follows.
    "size": {width:.10g},
    // Heights are scaled with the width, and then by this. They span {relief:.3g} now.
    "exaggerate": {exaggerate},
    // Holes are closed. Beyond a ragged outline or a "mask", the model slopes to a level floor.
    "fill": true
  }}],

  // The base lies this far under the lowest point. For a cutter, add "heightmap": {{"format": "png"}}.
  "export": {{"solid": {{"thickness": {base}, "formats": ["3mf", "stl"]}}}})";

constexpr std::string_view kChosenScale = R"(
    // The file does not say how tall it is for its width, so this makes it a tenth as tall. For its
    // true shape, give the height of one step here, and the distance between samples as "spacing".
    "scale": {:.6g},{})";

Spec read_height_job(const nlohmann::json& config, const std::filesystem::path& target,
                     Notes& notes) try {
  Spec spec = parse_config(Document(config, target.string()));
  read_inputs(spec, notes);
  return spec;
} catch (const UnsettledError& error) {
  throw InputError(
      fmt::format("{}. For a config to set it in, run `bumpfit init height` and change its target",
                  error.what()));
}

/// A picture's values are no lengths if they would make it taller than it is wide.
bool lacks_vertical_scale(const Raster& raster) {
  if (!raster.placement) return true;
  const RasterMetadata& stated = raster.metadata;
  const double factor =
      unit_factor(stated.units.height.value_or(1), stated.units.plane.value_or(1));
  return stated.picture_bits > 0 && !stated.scale &&
         factor * range_of(raster.values).size() >
             raster.placement->spacing.x * static_cast<double>(raster.columns);
}

/// Returns the cells along one side of a model. A vertex lies on each sample of the target, unless
/// they are closer than `finest`.
std::size_t model_cells(std::size_t samples, double side, double finest) {
  constexpr double kMostDetailCells = 8192;
  const auto own = static_cast<double>(samples - 1);
  const double most = std::clamp(std::round(side / finest), 1.0, kMostDetailCells);
  return static_cast<std::size_t>(own >= most ? most : own * std::ceil(most / 2 / own));
}

/// Returns the span of the first target's heights.
double relief_of(const Design& design) {
  const HeightTarget& target = *design.problem.height_target();
  Range range = kEmptyRange;
  for (std::size_t i = 0; i < target.mask.size(); ++i) {
    if (target.mask[i] > 0) range.include(target.height * target.target[i]);
  }
  return range.size();
}

}  // namespace

std::string height_config(const std::filesystem::path& target, const std::string& quoted) {
  constexpr std::size_t kVerticesPerBump = 100;
  Notes notes;
  Spec spec = read_height_job({{"losses", {{{"type", "height"}, {"target", target.string()}}}}},
                              target, notes);
  const std::size_t points = prepare(std::move(spec), Purpose::kApply, notes).problem.points.size();
  Console(false).show(notes);
  return fmt::format(kHeightTemplate,
                     fmt::arg("count", std::clamp<std::size_t>(points / kVerticesPerBump, 4, 1000)),
                     fmt::arg("target", quoted));
}

std::string model_config(const InitOptions& given, const std::filesystem::path& target,
                         const std::string& quoted) {
  // A nozzle or a small ball shows nothing finer than this many mm.
  constexpr double kFinestPitch = 0.25;
  // A square model has this many cells a side at its finest. More would burden a slicer.
  constexpr Range kFinestCells{400, 1000};
  constexpr double kUsualBase = 3;
  // A target with no scale gets this share of its width as its relief.
  constexpr double kUsualRelief = 0.1;
  // A relief outside these shares of the longer side is seldom meant.
  constexpr Range kLikelyRelief{0.01, 1};
  const double exaggerate = given.exaggerate.value_or(1);
  nlohmann::json config = {{"units", "mm"},
                           {"losses",
                            {{{"type", "height"},
                              {"target", target.string()},
                              {"size", given.size.value()},
                              {"fill", true}}}}};
  Notes notes;
  Spec spec = read_height_job(config, target, notes);
  const auto* raster = std::get_if<Raster>(&spec.losses[0].target.data);
  const bool chooses_scale = raster != nullptr && lacks_vertical_scale(*raster);
  const bool drops_units = chooses_scale && raster->metadata.units.are_stated();
  const double stated_scale = chooses_scale ? raster->metadata.scale.value_or(1) : 1;
  if (drops_units) {
    config["losses"][0]["units"] = "";
    spec = read_height_job(config, target, notes = {});
  }

  const auto [own, up] = spec.losses[0].settings->implied_mesh(spec.losses[0].target).value();
  const Point size = own.value().size;
  const double side = std::sqrt(size.x * size.y);
  const double finest = side / kFinestCells.clamp(side / kFinestPitch);
  const std::size_t across = model_cells(own->columns, size.x, finest);
  const std::size_t along = model_cells(own->rows, size.y, finest);
  spec.mesh.grid = {size, {}, across + 1, along + 1};
  spec.mesh.up = up;
  const double plain_relief = relief_of(prepare(std::move(spec), Purpose::kApply, notes));
  const double scale = chooses_scale && plain_relief > 0 ? kUsualRelief * size.x / plain_relief : 1;
  const double relief = plain_relief * scale * exaggerate;
  const double base = given.base.value_or(kUsualBase);

  if (chooses_scale) {
    notes.remarks.push_back(target.string() +
                            R"(: states no vertical scale, so the config chooses a "scale")");
  }
  notes.remarks.push_back(
      fmt::format("the model is {:.4g} x {:.4g} mm, and {:.4g} mm tall with its base", size.x,
                  size.y, relief + base));
  if (const double share = relief / std::max(size.x, size.y);
      relief > 0 && share != kLikelyRelief.clamp(share)) {
    notes.warnings.push_back(
        fmt::format("its relief is {:.3g} mm; --exaggerate {:.2g} makes that a tenth of its width",
                    relief, exaggerate * kUsualRelief * size.x / relief));
  }
  Console(false).show(notes);
  return fmt::format(
      kModelTemplate, fmt::arg("pitch", size.x / static_cast<double>(across)),
      fmt::arg("width", size.x), fmt::arg("depth", size.y), fmt::arg("columns", across + 1),
      fmt::arg("rows", along + 1),
      fmt::arg("up", up.value_or(Axis::kZ) == Axis::kZ
                         ? ""
                         : fmt::format(R"(, "up": "{}")", name_in(kAxisNames, up))),
      fmt::arg("across", across), fmt::arg("along", along), fmt::arg("target", quoted),
      fmt::arg("scale", chooses_scale ? fmt::format(kChosenScale, stated_scale * scale,
                                                    drops_units ? R"( "units": "",)" : "")
                                      : ""),
      fmt::arg("relief", relief), fmt::arg("exaggerate", exaggerate), fmt::arg("base", base));
}

}  // namespace bumpfit
