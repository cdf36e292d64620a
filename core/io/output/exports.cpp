#include "core/io/output/exports.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/design/verify.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/geometry/sampling.hpp"
#include "core/geometry/surface.hpp"
#include "core/io/config/names.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

void write_png(const Raster& raster, HeightmapScale& scale, OutputFile& out) {
  constexpr std::uint16_t kTop = 65535;
  const Range range = range_of(raster.values);
  scale.offset = is_finite(range.low) ? range.low : 0;
  scale.scale = range.high > range.low ? (range.high - range.low) / kTop : 1;
  const bool has_gaps = !std::ranges::all_of(raster.values, is_finite);
  std::vector<std::uint16_t> samples;
  for (const double value : raster.values) {
    samples.push_back(static_cast<std::uint16_t>(
        is_finite(value) ? std::lround((value - scale.offset) / scale.scale) : 0));
    if (has_gaps) samples.push_back(is_finite(value) ? kTop : 0);
  }
  out.write(encode_grey_png(raster.columns, raster.rows, has_gaps, samples.data()));
}

/// Its corner samples sit on the corners of the mesh's bounding box. Where there is no surface a
/// PNG is transparent and an NPY or TIFF is NaN. Without a resolution, samples lie `spacing` apart,
/// or nearly so.
HeightmapScale write_heightmap(const Mesh& mesh, Axis up, Point spacing, const HeightmapSpec& spec,
                               OutputFile& out) {
  const Surface top = surface_of(mesh, up);
  const Box box = bounding_box(top.points);
  if (spec.resolution)
    spacing.x = spacing.y = box.longer_side() / static_cast<double>(*spec.resolution - 1);
  const Point cells{std::max(std::round(box.size().x / spacing.x), 1.0),
                    std::max(std::round(box.size().y / spacing.y), 1.0)};
  HeightmapScale scale{{box.low, {box.size().x / cells.x, box.size().y / cells.y}}};
  Raster raster{static_cast<std::size_t>(cells.x) + 1, static_cast<std::size_t>(cells.y) + 1, {}};
  raster.placement = scale.placement;
  raster.values = sample_surface(top.points, top.heights, top.triangles, places_of(raster));
  if (spec.format == HeightmapFormat::kPng) {
    write_png(raster, scale, out);
  } else {
    out.write(spec.format == HeightmapFormat::kNpy ? encode_npy(raster) : encode_tiff(raster));
  }
  return scale;
}

namespace fs = std::filesystem;

constexpr const char* kSolidStl = "solid.stl";
constexpr const char* kSolidObj = "solid.obj";
constexpr const char* kPly = "surface.ply";

std::string heightmap_name(HeightmapFormat format) {
  return fmt::format("heightmap.{}", name_in(kHeightmapNames, format));
}

/// Returns the name of each loss's residual, which is empty if it has none.
std::vector<std::string> residual_names(const Design& design) {
  std::vector<std::string> names(design.problem.losses.size());
  const std::optional<HeightmapFormat> format = design.spec.exports.residual;
  bool is_first = true;
  for (std::size_t k = 0; format && k < names.size(); ++k) {
    if (!design.problem.losses[k].loss->advice.has_residual) continue;
    names[k] =
        fmt::format("residual{}.{}", std::exchange(is_first, false) ? "" : fmt::format("-{}", k),
                    name_in(kHeightmapNames, *format));
  }
  return names;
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
        "origin for an STL's floats; solid.obj has more digits, and may be sound");
  }
}

}  // namespace

std::vector<std::string> export_names(const Design& design) {
  const ExportSpec& exports = design.spec.exports;
  std::vector<std::string> names;
  if (exports.solid) names = {kSolidStl, kSolidObj};
  if (exports.heightmap) names.emplace_back(heightmap_name(exports.heightmap->format));
  if (exports.ply) names.emplace_back(kPly);
  std::ranges::remove_copy(residual_names(design), std::back_inserter(names), std::string());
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

void write_residuals(const Design& design, const Mesh& mesh,
                     const std::optional<Verification>& checked, OutputFiles& files) {
  if (!design.spec.exports.residual) return;
  const Surface top = surface_of(mesh, design.domain.up);
  const std::vector<std::string> names = residual_names(design);
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (names[k].empty()) continue;
    const Raster residual =
        design.problem.losses[k].loss->residual(top, checked ? checked->losses[k] : LossCheck{});
    files.at(names[k]).write(design.spec.exports.residual == HeightmapFormat::kNpy
                                 ? encode_npy(residual)
                                 : encode_tiff(residual));
  }
}

void warn_of_stale_exports(const fs::path& folder, const OutputFiles& files, Notes& notes) {
  std::vector<std::string> names = {kSolidStl,   kSolidObj,       kPly,
                                    "scene.xml", "residual.tiff", "residual.npy"};
  for (const auto& [word, format] : kHeightmapNames) names.push_back(heightmap_name(format));
  for (const std::string& name : names) {
    std::error_code ignored;
    if (files.contains(name) || !fs::exists(folder / name, ignored)) continue;
    notes.warnings.push_back(fmt::format(
        "{} was not written by this run, and may show another design", (folder / name).string()));
  }
}

}  // namespace bumpfit
