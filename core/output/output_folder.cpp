#include "core/output/output_folder.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <array>
#include <map>
#include <system_error>

#include "core/config/names.hpp"
#include "core/config/write_config.hpp"
#include "core/field/exact_heights.hpp"
#include "core/job/set_up.hpp"
#include "core/mesh/materials.hpp"
#include "core/mesh/normals.hpp"
#include "core/mesh/obj_reader.hpp"
#include "core/mesh/obj_writer.hpp"
#include "core/mesh/orientation.hpp"
#include "core/mesh/ply.hpp"
#include "core/mesh/solid.hpp"
#include "core/mesh/stl.hpp"
#include "core/output/mitsuba_scene.hpp"
#include "core/output/report.hpp"
#include "core/preview/preview.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSurface = "surface.obj";
constexpr const char* kResult = "result.json";
constexpr const char* kHistory = "history.csv";
constexpr const char* kPreview = "preview.png";
constexpr const char* kReport = "report.json";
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

std::vector<std::string> output_names(const Config& config) {
  const ExportConfig& exports = config.exports;
  std::vector<std::string> names = {kSurface, kResult, kHistory, kPreview, kReport};
  if (exports.solid) names.insert(names.end(), {kSolidStl, kSolidObj});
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

using Files = std::map<std::string, OutputFile>;

void write_scenes(const Job& job, const TopSurface& top, double underside, Files& files) {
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

void write_solid(const Job& job, Files& files, Outcome& outcome) {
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

void write_exports(const Job& job, Files& files, Outcome& outcome, Notes& notes) {
  if (job.config.exports.solid) {
    write_solid(job, files, outcome);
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
    outcome.solid_is_watertight = is_watertight(read_stl(files.at(kSolidStl).draft()));
    if (!*outcome.solid_is_watertight) {
      notes.warnings.emplace_back(
          "solid.stl is not watertight: the mesh folds or touches itself, or lies too far from the "
          "origin for an STL's floats; check solid.obj with bumpfit verify");
    }
  }
  if (job.config.exports.ply) write_ply(read_obj(files.at(kSurface).draft()), files.at(kPly));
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

void warn_of_stale_exports(const fs::path& folder, const Files& files, Notes& notes) {
  std::vector<std::string> names = {kSolidStl, kSolidObj, kPly, "scene.xml"};
  for (const auto& [word, format] : kHeightmapNames) names.push_back(heightmap_name(format));
  for (const std::string& name : names) {
    std::error_code ignored;
    if (files.contains(name) || !fs::exists(folder / name, ignored)) continue;
    notes.warnings.push_back(fmt::format(
        "{} was not written by this run, and may show another design", (folder / name).string()));
  }
}

/// A cloud has no faces to take normals from, so they follow the field's own slope.
void renew_cloud_normals(Job& job, const Field& field) {
  const Surface& surface = job.surface;
  const double step = 1e-4 * surface.spacing;
  const auto heights_at = [&](Point shift) {
    std::vector<Point> points = job.problem.points;
    for (Point& point : points) point = point + shift;
    return exact_heights(job.problem.shape, field, job.problem.scales.origin, points);
  };
  const std::array around = {heights_at({step, 0}), heights_at({-step, 0}), heights_at({0, step}),
                             heights_at({0, -step})};
  for (std::size_t i = 0; i < surface.vertices.size(); ++i) {
    Vec3& normal = job.mesh.normals[surface.vertices[i]];
    if (job.config.field.mode == Mode::kReplace) {
      normal = space_point({}, normal[component(surface.up)] < 0 ? -1 : 1, surface.up);
    }
    const Point rise{around[0][i] - around[1][i], around[2][i] - around[3][i]};
    normal = sheared_normal(normal, 0.5 / step * rise, surface.up);
  }
}

void warn_of_breakthrough(const Job& job, const std::vector<bool>& moved, Notes& notes) {
  if (job.config.mesh.select != Selection::kTop || underside_of(job)) return;
  double top = kInfinity;
  double rest = kInfinity;
  for (std::size_t i = 0; i < moved.size(); ++i) {
    double& lowest = moved[i] ? top : rest;
    lowest = std::min(lowest, job.mesh.positions[i][component(job.surface.up)]);
  }
  if (is_finite(rest) && top < rest)
    notes.warnings.push_back(
        fmt::format("the top sinks {:.4g} below the mesh's underside, so surface.obj cuts through "
                    "itself; use a thicker slab, or raise field.offset",
                    rest - top));
}

void write_surface(Job& job, const Outcome& outcome, OutputFile& out, Notes& notes) {
  Mesh& mesh = job.mesh;
  const Surface& surface = job.surface;
  std::vector<bool> moved(mesh.positions.size());
  for (std::size_t i = 0; i < surface.vertices.size(); ++i) {
    mesh.positions[surface.vertices[i]][component(surface.up)] =
        surface.base[i] + outcome.heights[i];
    moved[surface.vertices[i]] = true;
  }
  warn_of_breakthrough(job, moved, notes);
  if (!mesh.corner_normals.empty()) {
    renew_face_normals(mesh, moved);
  } else if (mesh.normals.size() == mesh.positions.size()) {
    renew_cloud_normals(job, outcome.solution.field);
  }
  write_obj(mesh, moved, surface.up, out);
  out.finish();
}

}  // namespace

void prepare_output_folder(const fs::path& folder, const Config& config) {
  std::error_code error;
  for (const std::string& name : output_names(config)) {
    std::vector<fs::path> inputs = input_files(config);
    // A result may be continued in place; any other config is an input like the rest.
    if (name != kResult) inputs.push_back(config.file);
    for (const fs::path& input : inputs) {
      if (!fs::equivalent(input, folder / name, error)) continue;
      throw InputError(
          input, "is an input, and the output would overwrite it; choose another folder with -o");
    }
    if (fs::is_directory(folder / name, error)) {
      throw InputError(folder / name,
                       "is a folder, in the way of an output; choose another with -o");
    }
  }
  try {
    fs::create_directories(folder);
    OutputFile probe(folder / kReport);
    probe.write("\n");
    probe.finish();
  } catch (const std::system_error& failure) {
    throw InputError(folder, fmt::format("cannot be the output folder ({}); choose another with -o",
                                         failure.code().message()));
  }
}

std::string write_outputs(const fs::path& folder, Job& job, Outcome& outcome, Notes& notes,
                          const Stopwatch& since_start) {
  // A result that is continued in place is the config that --resume needs.
  std::error_code ignored;
  const bool keeps_config = outcome.solution.stop_reason == StopReason::kInterrupted &&
                            fs::equivalent(job.config.file, folder / kResult, ignored);
  Files files;
  for (const std::string& name : output_names(job.config))
    files.try_emplace(
        name, folder / (name == kResult && keeps_config ? "result-interrupted.json" : name));
  warn_of_stale_exports(folder, files, notes);
  if (job.config.mesh.file) relink_materials(job.mesh, *job.config.mesh.file, folder, notes);
  const auto describe_run = [&] {
    write_config(config_with(job, outcome.solution.field), folder, files.at(kResult));
    write_history(job.problem, outcome.solution, files.at(kHistory));
    files.at(kPreview).write(preview_png(job, outcome));
  };
  const auto write_mesh = [&] { write_surface(job, outcome, files.at(kSurface), notes); };
  if (job.config.has_pictures() || job.config.has_limits()) {
    write_mesh();
    const TopSurface exported(read_obj(files.at(kSurface).draft()), job.surface.up);
    std::vector<Point> centers;
    for (const Bump& bump : outcome.solution.field.bumps) centers.push_back(bump.center);
    outcome.verification = verify(job, exported, centers, notes);
    describe_run();
  } else {
    tbb::parallel_invoke(write_mesh, describe_run);
  }
  write_exports(job, files, outcome, notes);
  std::string text = report_json(job, outcome, notes, since_start.seconds());
  files.at(kReport).write(text);
  for (auto& [name, file] : files) file.finish();
  for (auto& [name, file] : files) file.publish();
  return text;
}

}  // namespace bumpfit
