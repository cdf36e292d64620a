// The finished surface as a raster.
#pragma once

#include "core/design/spec.hpp"
#include "core/io/files/output_file.hpp"

namespace bumpfit {

/// How to read the file back: the keys of a height loss.
struct HeightmapScale {
  Placement placement;
  double scale = 1;
  double offset = 0;
};

/// Its corner samples sit on the corners of the mesh's bounding box. Where there is no surface a
/// PNG is transparent and an NPY or TIFF is NaN. Without a resolution, samples lie about `spacing`
/// apart.
HeightmapScale write_heightmap(const Mesh& mesh, Axis up, Point spacing,
                               const HeightmapSpec& config, OutputFile& out);

}  // namespace bumpfit
