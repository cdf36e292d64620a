#include "core/io/export/exports.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/unit_names.hpp"
#include "core/geometry/sampling.hpp"
#include "core/geometry/surface.hpp"
#include "core/inspect/verify.hpp"
#include "core/io/config/spec_keys.hpp"
#include "core/io/export/mitsuba_scene.hpp"
#include "core/io/export/solid_files.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/photometry/photometry_file.hpp"
#include "core/io/raster/formats.hpp"
#include "core/optics/light_path.hpp"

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

/// Returns 1 for each vertex that moves although no height target has a value there, and else 0.
std::vector<double> gap_flags(const Design& design) {
  std::vector<double> flags = converted<double>(design.domain.moves(design.vertex_count));
  for (const Term& term : design.problem.losses) {
    const HeightTarget* target = term.heights;
    for (std::size_t i = 0; target != nullptr && i < target->mask.size(); ++i) {
      if (target->mask[i] > 0) flags[design.domain.vertices[i]] = 0;
    }
  }
  return flags;
}

/// Its corner samples sit on the corners of the mesh's bounding box. Where there is no surface a
/// PNG is transparent and an NPY or TIFF is NaN. Without a resolution, samples lie `spacing` apart,
/// or nearly so.
HeightmapScale write_heightmap(const Design& design, const Mesh& mesh, Point spacing,
                               const HeightmapSpec& spec, OutputFile& out) {
  const Surface top = design.top_of(mesh);
  const Box box = design.wrap ? design.domain.box : bounding_box(top.points);
  if (spec.resolution)
    spacing.x = spacing.y = box.longer_side() / static_cast<double>(*spec.resolution - 1);
  const Point cells{std::max(std::round(box.size().x / spacing.x), 1.0),
                    std::max(std::round(box.size().y / spacing.y), 1.0)};
  HeightmapScale scale{{box.low, {box.size().x / cells.x, box.size().y / cells.y}}};
  Raster raster{static_cast<std::size_t>(cells.x) + 1, static_cast<std::size_t>(cells.y) + 1, {}};
  raster.placement = scale.placement;
  raster.values = sample_surface(top.points, top.heights, top.triangles, places_of(raster));
  raster.metadata.frame = design.hint(&Hints::frame).value_or(MapFrame{});
  if (spec.keeps_gaps) {
    const std::vector<double> in_gap =
        sample_surface(top.points, gap_flags(design), top.triangles, places_of(raster));
    for (std::size_t i = 0; i < in_gap.size(); ++i) {
      if (in_gap[i] >= 0.5) raster.values[i] = NAN;
    }
  }
  if (spec.format == HeightmapFormat::kPng) {
    write_png(raster, scale, out);
  } else {
    out.write(spec.format == HeightmapFormat::kNpy ? encode_npy(raster) : encode_tiff(raster));
  }
  return scale;
}

namespace fs = std::filesystem;

constexpr const char* kPly = "surface.ply";
constexpr const char* kIes = "luminaire.ies";

std::string luminaire_text(const Design& design, const Mesh& mesh) {
  const Term& term = *std::ranges::find_if(design.problem.losses,
                                           [](const Term& own) { return own.optics != nullptr; });
  // A part of unknown size is given as a point.
  return encode_ies(term.inspection.far_field(design.top_of(mesh)),
                    term.optics->light.lumens.value_or(kUnstatedLumens),
                    metres_in(design.spec.units).value_or(0) * design.domain.box.size());
}

std::string heightmap_name(HeightmapFormat format) {
  return fmt::format("heightmap.{}", name_in(kHeightmapNames, format));
}

}  // namespace

std::vector<std::string> residual_names(const Design& design) {
  std::vector<std::string> names(design.problem.losses.size());
  const std::optional<HeightmapFormat> format = design.spec.exports.residual;
  bool is_first = true;
  for (std::size_t k = 0; format && k < names.size(); ++k) {
    if (!design.problem.losses[k].inspection.residual) continue;
    names[k] =
        fmt::format("residual{}.{}", std::exchange(is_first, false) ? "" : fmt::format("-{}", k),
                    name_in(kHeightmapNames, *format));
  }
  return names;
}

std::vector<std::string> export_names(const Design& design) {
  const ExportSpec& exports = design.spec.exports;
  std::vector<std::string> names;
  if (exports.solid) {
    names = solid_names(*exports.solid);
    if (!design.wrap) names.emplace_back(kPartSheet);
  }
  if (exports.heightmap) names.emplace_back(heightmap_name(exports.heightmap->format));
  if (exports.ply) names.emplace_back(kPly);
  if (exports.ies) names.emplace_back(kIes);
  for (std::size_t k = 0; exports.scene && k < design.problem.losses.size(); ++k) {
    if (design.problem.losses[k].optics)
      std::ranges::copy(scene_names(design, k), std::back_inserter(names));
  }
  return names;
}

void require_export_libraries(const Spec& spec) {
  const auto require = [&](const char* key) {
    require_gdal(
        fmt::format(R"({}: export.{} as a TIFF (and not as "format": "npy"))", spec.name, key));
  };
  if (spec.exports.heightmap && spec.exports.heightmap->format == HeightmapFormat::kTiff)
    require("heightmap");
  if (spec.exports.residual == HeightmapFormat::kTiff) require("residual");
}

ExportFigures write_exports(const Design& design, const Field& field, const Mesh& mesh,
                            const fs::path& surface, OutputFiles& files, Notes& notes) {
  ExportFigures figures;
  if (design.spec.exports.solid) {
    figures.solid = design.wrap ? write_wrapped_solid(design, mesh, files, notes)
                                : write_solid(design, field, mesh, files, notes);
  }
  if (design.spec.exports.ply) write_ply(read_obj(surface), files.at(kPly));
  if (design.spec.exports.ies) files.at(kIes).write(luminaire_text(design, mesh));
  if (const auto& map = design.spec.exports.heightmap) {
    Point spacing{design.domain.spacing, design.domain.spacing};
    if (const auto& grid = design.spec.mesh.grid;
        grid && !design.spec.mesh.refine_edge && !design.wrap) {
      spacing = {grid->size.x / static_cast<double>(grid->columns - 1),
                 grid->size.y / static_cast<double>(grid->rows - 1)};
    }
    figures.heightmap =
        write_heightmap(design, mesh, spacing, *map, files.at(heightmap_name(map->format)));
  }
  return figures;
}

void write_residuals(const Design& design, const Mesh& mesh,
                     const std::optional<Verification>& checked, OutputFiles& files) {
  if (!design.spec.exports.residual) return;
  const Surface top = design.top_of(mesh);
  const std::vector<std::string> names = residual_names(design);
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (names[k].empty()) continue;
    const Raster residual = design.problem.losses[k].inspection.residual(
        top, checked ? checked->losses[k] : LossCheck{});
    files.at(names[k]).write(design.spec.exports.residual == HeightmapFormat::kNpy
                                 ? encode_npy(residual)
                                 : encode_tiff(residual));
  }
}

}  // namespace bumpfit
