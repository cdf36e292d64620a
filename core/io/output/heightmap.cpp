#include <algorithm>
#include <cmath>

#include "core/geometry/orientation.hpp"
#include "core/geometry/sampling.hpp"
#include "core/geometry/surface.hpp"
#include "core/io/output/exports.hpp"
#include "core/io/raster/formats.hpp"
#include "core/io/raster/pixels.hpp"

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

}  // namespace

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
  std::vector<Point> queries;
  for (std::size_t row = raster.rows; row-- > 0;) {
    for (std::size_t column = 0; column < raster.columns; ++column) {
      const Point step = scale.placement.spacing;
      queries.push_back(
          box.low + Point{static_cast<double>(column) * step.x, static_cast<double>(row) * step.y});
    }
  }
  raster.values = sample_surface(top.points, top.heights, top.triangles, queries);
  raster.placement = scale.placement;
  if (spec.format == HeightmapFormat::kPng) {
    write_png(raster, scale, out);
  } else {
    out.write(spec.format == HeightmapFormat::kNpy ? encode_npy(raster) : encode_tiff(raster));
  }
  return scale;
}

}  // namespace bumpfit
