#include "core/io/output/exports.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <limits>

#include "core/design/verify.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/io/config/names.hpp"
#include "core/io/mesh/formats.hpp"
#include "core/io/raster/pixels.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSolidStl = "solid.stl";
constexpr const char* kSolidObj = "solid.obj";
constexpr const char* kPly = "surface.ply";

std::string heightmap_name(HeightmapFormat format) {
  return fmt::format("heightmap.{}", name_in(kHeightmapNames, format));
}

void write_scene_file(const SceneFile& file, OutputFile& out) {
  const auto* picture = std::get_if<Raster>(&file.content);
  if (picture == nullptr) return out.write(std::get<std::string>(file.content));
  std::vector<std::uint8_t> samples;
  for (const double value : picture->values)
    samples.insert(samples.end(), 3, static_cast<std::uint8_t>(255 * value));
  out.write(encode_rgb_png(picture->columns, picture->rows, samples.data()));
}

void write_solid(const Design& design, const Mesh& mesh, OutputFiles& files,
                 ExportFigures& figures) {
  const Axis up = design.domain.up;
  const Surface top = surface_of(mesh, up);
  const double underside = exported_underside(design, top);
  figures.solid_thinnest = top.height_range().low - underside;
  for (const Term& term : design.problem.losses) {
    if (!design.spec.exports.scene) break;
    for (const SceneFile& file : term.loss->scene(top, underside, up, kSolidObj))
      write_scene_file(file, files.at(file.name));
  }
  const Mesh solid = make_solid(mesh, up, underside);
  tbb::parallel_invoke([&] { write_stl(solid, files.at(kSolidStl)); },
                       [&] {
                         write_obj(solid, std::vector(solid.positions.size(), true), up,
                                   files.at(kSolidObj));
                       });
  files.at(kSolidStl).finish();
}

void check_solid(const Design& design, const Mesh& mesh, const fs::path& stl,
                 ExportFigures& figures, Notes& notes) {
  if (figures.solid_thinnest < 0.98 * design.spec.exports.solid->thickness.value_or(0)) {
    notes.warnings.push_back(
        fmt::format("export.solid.thickness: the underside is where the caustic needs it, which "
                    "leaves {:.4g} at the thinnest",
                    figures.solid_thinnest));
  }
  double farthest = 0;
  for (const Vec3& position : mesh.positions) farthest = std::max(farthest, length(position));
  if (farthest * std::numeric_limits<float>::epsilon() > 2e-3 * design.domain.spacing) {
    notes.warnings.emplace_back(
        "solid.stl holds floats, which round its facets this far from the origin; use solid.obj, "
        "or move the mesh nearer");
  }
  figures.solid_is_watertight = is_watertight(read_stl(stl));
  if (!*figures.solid_is_watertight) {
    notes.warnings.emplace_back(
        "solid.stl is not watertight: the mesh folds or touches itself, or lies too far from the "
        "origin for an STL's floats; verify solid.obj");
  }
}

}  // namespace

std::vector<std::string> export_names(const Design& design) {
  const ExportSpec& exports = design.spec.exports;
  std::vector<std::string> names;
  if (exports.solid) names = {kSolidStl, kSolidObj};
  if (exports.heightmap) names.emplace_back(heightmap_name(exports.heightmap->format));
  if (exports.ply) names.emplace_back(kPly);
  for (const Term& term : design.problem.losses) {
    if (exports.scene) std::ranges::copy(term.loss->advice.scene_files, std::back_inserter(names));
  }
  return names;
}

ExportFigures write_exports(const Design& design, const Mesh& mesh, const fs::path& surface,
                            OutputFiles& files, Notes& notes) {
  ExportFigures figures;
  if (design.spec.exports.solid) {
    write_solid(design, mesh, files, figures);
    check_solid(design, mesh, files.at(kSolidStl).draft(), figures, notes);
  }
  if (design.spec.exports.ply) write_ply(read_obj(surface), files.at(kPly));
  if (const auto& map = design.spec.exports.heightmap) {
    Point spacing{design.domain.spacing, design.domain.spacing};
    if (const auto& grid = design.spec.mesh.grid; grid && !design.spec.mesh.refine_edge) {
      spacing = {grid->size.x / static_cast<double>(grid->columns - 1),
                 grid->size.y / static_cast<double>(grid->rows - 1)};
    }
    figures.heightmap = write_heightmap(mesh, design.domain.up, spacing, *map,
                                        files.at(heightmap_name(map->format)));
  }
  return figures;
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
