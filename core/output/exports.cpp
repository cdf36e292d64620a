#include "core/output/exports.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <limits>

#include "core/config/names.hpp"
#include "core/mesh/obj_reader.hpp"
#include "core/mesh/obj_writer.hpp"
#include "core/mesh/orientation.hpp"
#include "core/mesh/ply.hpp"
#include "core/mesh/solid.hpp"
#include "core/mesh/stl.hpp"
#include "core/output/mitsuba_scene.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSolidStl = "solid.stl";
constexpr const char* kSolidObj = "solid.obj";
constexpr const char* kPly = "surface.ply";

std::string heightmap_name(HeightmapFormat format) {
  return fmt::format("heightmap.{}", name_in(kHeightmapNames, format));
}

/// The first caustic's files have no number.
std::string scene_name(const Config& config, std::size_t loss, const char* ending) {
  return config.losses[loss].caustic() == config.first_caustic()
             ? fmt::format("scene{}", ending)
             : fmt::format("scene-{}{}", loss, ending);
}

void write_scenes(const Job& job, const TopSurface& top, double underside, OutputFiles& files) {
  for (std::size_t k = 0; k < job.scenes.size(); ++k) {
    const auto* scene = std::get_if<CausticScene>(&job.scenes[k]);
    if (scene == nullptr) continue;
    const std::string mask = scene_name(job.config, k, "-stop.png");
    const MitsubaScene written =
        mitsuba_scene(*scene, top, underside, job.surface.up, kSolidObj, mask);
    files.at(scene_name(job.config, k, ".xml")).write(written.xml);
    if (!scene->is_mirror) files.at(mask).write(written.mask_png);
  }
}

void write_solid(const Job& job, OutputFiles& files, Outcome& outcome) {
  const TopSurface top(job.mesh, job.surface.up);
  const double underside = exported_underside(job, top);
  outcome.solid_thinnest = height_range(top).low - underside;
  if (job.config.exports.scene) write_scenes(job, top, underside, files);
  const Mesh solid = make_solid(job.mesh, job.surface.up, underside);
  tbb::parallel_invoke([&] { write_stl(solid, files.at(kSolidStl)); },
                       [&] {
                         write_obj(solid, std::vector(solid.positions.size(), true), job.surface.up,
                                   files.at(kSolidObj));
                       });
  files.at(kSolidStl).finish();
}

void check_solid(const Job& job, const fs::path& stl, Outcome& outcome, Notes& notes) {
  if (outcome.solid_thinnest < 0.98 * job.config.exports.solid->thickness.value_or(0)) {
    notes.warnings.push_back(
        fmt::format("export.solid.thickness: the underside is where the caustic needs it, which "
                    "leaves {:.4g} at the thinnest",
                    outcome.solid_thinnest));
  }
  double farthest = 0;
  for (const Vec3& position : job.mesh.positions) farthest = std::max(farthest, length(position));
  if (farthest * std::numeric_limits<float>::epsilon() > 2e-3 * job.surface.spacing) {
    notes.warnings.emplace_back(
        "solid.stl holds floats, which round its facets this far from the origin; use solid.obj, "
        "or move the mesh nearer");
  }
  outcome.solid_is_watertight = is_watertight(read_stl(stl));
  if (!*outcome.solid_is_watertight) {
    notes.warnings.emplace_back(
        "solid.stl is not watertight: the mesh folds or touches itself, or lies too far from the "
        "origin for an STL's floats; check solid.obj with bumpfit verify");
  }
}

}  // namespace

std::vector<std::string> export_names(const Config& config) {
  const ExportConfig& exports = config.exports;
  std::vector<std::string> names;
  if (exports.solid) names = {kSolidStl, kSolidObj};
  if (exports.heightmap) names.emplace_back(heightmap_name(exports.heightmap->format));
  if (exports.ply) names.emplace_back(kPly);
  for (std::size_t k = 0; exports.scene && k < config.losses.size(); ++k) {
    const CausticLossConfig* caustic = config.losses[k].caustic();
    if (caustic != nullptr) names.push_back(scene_name(config, k, ".xml"));
    if (caustic != nullptr && !caustic->is_mirror)
      names.push_back(scene_name(config, k, "-stop.png"));
  }
  return names;
}

void write_exports(const Job& job, const fs::path& surface, OutputFiles& files, Outcome& outcome,
                   Notes& notes) {
  if (job.config.exports.solid) {
    write_solid(job, files, outcome);
    check_solid(job, files.at(kSolidStl).draft(), outcome, notes);
  }
  if (job.config.exports.ply) write_ply(read_obj(surface), files.at(kPly));
  if (const auto& map = job.config.exports.heightmap) {
    Point spacing{job.surface.spacing, job.surface.spacing};
    if (const auto& grid = job.config.mesh.grid; grid && !job.config.mesh.refine_edge) {
      spacing = {grid->size.x / static_cast<double>(grid->columns - 1),
                 grid->size.y / static_cast<double>(grid->rows - 1)};
    }
    outcome.heightmap = write_heightmap(job.mesh, job.surface.up, spacing, *map,
                                        files.at(heightmap_name(map->format)));
  }
}

void warn_of_stale_exports(const fs::path& folder, const OutputFiles& files, Notes& notes) {
  std::vector<std::string> names = {kSolidStl, kSolidObj, kPly, "scene.xml"};
  for (const auto& [word, format] : kHeightmapNames) names.push_back(heightmap_name(format));
  for (const std::string& name : names) {
    std::error_code ignored;
    if (files.contains(name) || !fs::exists(folder / name, ignored)) continue;
    notes.warnings.push_back(fmt::format(
        "{} was not written by this run, and may show another design", (folder / name).string()));
  }
}

}  // namespace bumpfit
